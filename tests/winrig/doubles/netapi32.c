/* Wine has one account. This adds those of C:\rig\accounts, with a RID, a name and a comment on each line.
   A process is one of theirs if C:\rig\owners\<pid> holds a RID and a logon id. */
#include <windows.h>
#include <winternl.h>
#include <lm.h>
#include <stdio.h>
#include <string.h>

#define MOST 100
#define ADDED_RID "1999"

NET_API_STATUS WINAPI NetApiBufferFree(LPVOID buffer) { return LocalFree(buffer) != NULL; }

NET_API_STATUS WINAPI NetUserEnum(
    LPCWSTR server, DWORD level, DWORD filter, LPBYTE *buffer, DWORD length, LPDWORD count, LPDWORD total, PDWORD resume)
{
    static WCHAR names[MOST][32], comments[MOST][64];
    USER_INFO_20 *users = LocalAlloc(LPTR, MOST * sizeof *users);
    FILE *file = fopen("C:\\rig\\accounts", "r");
    DWORD n = 0;
    if (level != 20 || !file) return ERROR_INVALID_LEVEL;
    for (; n < MOST && fwscanf(file, L"%lu %31ls %63l[^\n]", &users[n].usri20_user_id, names[n], comments[n]) == 3; n++) {
        users[n].usri20_name = names[n];
        users[n].usri20_comment = comments[n];
    }
    fclose(file);
    *buffer = (LPBYTE)users;
    *count = *total = n;
    return NERR_Success;
}

NET_API_STATUS WINAPI NetUserAdd(LPCWSTR server, DWORD level, LPBYTE buffer, LPDWORD bad_field)
{
    USER_INFO_1 *user = (USER_INFO_1 *)buffer;
    FILE *file;
    CopyFileA("C:\\rig\\accounts", "C:\\rig\\accounts.before", FALSE);
    file = fopen("C:\\rig\\accounts", "a");
    fprintf(file, ADDED_RID " %ls %ls\n", user->usri1_name, user->usri1_comment);
    return fclose(file);
}

/* Only for the account that was added. */
NET_API_STATUS WINAPI NetUserDel(LPCWSTR server, LPCWSTR name)
{
    return !MoveFileExA("C:\\rig\\accounts.before", "C:\\rig\\accounts", MOVEFILE_REPLACE_EXISTING);
}

/* Wine's secur32 does not load without it. */
NET_API_STATUS WINAPI NetWkstaUserGetInfo(LPWSTR reserved, DWORD level, LPBYTE *buffer) { return ERROR_NOT_SUPPORTED; }

NET_API_STATUS WINAPI NetGetJoinInformation(LPCWSTR server, LPWSTR *name, PNETSETUP_JOIN_STATUS status)
{
    *name = LocalAlloc(LPTR, sizeof(WCHAR));
    *status = NetSetupWorkgroupName;
    return NERR_Success;
}

static NTSTATUS (WINAPI *open_token)(HANDLE, DWORD, HANDLE *);
static NTSTATUS (WINAPI *query_token)(HANDLE, TOKEN_INFORMATION_CLASS, void *, ULONG, ULONG *);
static NTSTATUS (WINAPI *close_handle)(HANDLE);
static HANDLE disguised;
static DWORD rid, logon;

static NTSTATUS WINAPI open_disguised(HANDLE process, DWORD access, HANDLE *token)
{
    NTSTATUS status = open_token(process, access, token);
    char path[64];
    FILE *file;
    sprintf(path, "C:\\rig\\owners\\%lu", GetProcessId(process));
    if (status == 0 && (file = fopen(path, "r"))) {
        if (fscanf(file, "%lu %lu", &rid, &logon) == 2) disguised = *token;
        fclose(file);
    }
    return status;
}

static NTSTATUS WINAPI query_disguised(HANDLE token, TOKEN_INFORMATION_CLASS class, void *answer, ULONG length, ULONG *needed)
{
    NTSTATUS status = query_token(token, class, answer, length, needed);
    if (status == 0 && token == disguised && class == TokenUser)
        *GetSidSubAuthority(((TOKEN_USER *)answer)->User.Sid, 4) = rid;
    if (status == 0 && token == disguised && class == TokenStatistics)
        ((TOKEN_STATISTICS *)answer)->AuthenticationId.LowPart = logon;
    return status;
}

static NTSTATUS WINAPI close_disguised(HANDLE handle)
{
    if (handle == disguised) disguised = NULL;
    return close_handle(handle);
}

/* Makes kernelbase call `replacement` in place of one of ntdll's functions, and returns that function. */
static void *replace(const char *name, void *replacement)
{
    BYTE *base = (BYTE *)GetModuleHandleA("kernelbase.dll");
    IMAGE_NT_HEADERS *headers = (void *)(base + ((IMAGE_DOS_HEADER *)base)->e_lfanew);
    IMAGE_IMPORT_DESCRIPTOR *library = (void *)(base + headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress);
    void *original = GetProcAddress(GetModuleHandleA("ntdll.dll"), name);
    DWORD protection;
    for (; library->Name; library++)
        for (void **slot = (void **)(base + library->FirstThunk); *slot; slot++)
            if (*slot == original && VirtualProtect(slot, sizeof *slot, PAGE_READWRITE, &protection)) *slot = replacement;
    return original;
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, LPVOID reserved)
{
    if (reason == DLL_PROCESS_ATTACH) {
        GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, (LPCSTR)self, &self);
        close_handle = (void *)GetProcAddress(GetModuleHandleA("ntdll.dll"), "NtClose");
        replace("NtClose", close_disguised);
        open_token = replace("NtOpenProcessToken", open_disguised);
        query_token = replace("NtQueryInformationToken", query_disguised);
    }
    return TRUE;
}
