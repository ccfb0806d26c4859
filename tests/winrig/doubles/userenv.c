/* Wine has no DeleteProfileW. This one fails as Windows has been seen to: it removes the key, leaves a folder that
   is not empty, and gives error 145. A second call then gives error 2. */
#include <windows.h>
#include <wchar.h>

#define PROFILE_LIST L"SOFTWARE\\Microsoft\\Windows NT\\CurrentVersion\\ProfileList"

__declspec(dllexport) BOOL WINAPI GetProfilesDirectoryW(LPWSTR path, LPDWORD length)
{
    DWORD bytes = *length * sizeof(WCHAR);
    SetLastError(RegGetValueW(HKEY_LOCAL_MACHINE, PROFILE_LIST, L"ProfilesDirectory", RRF_RT_REG_SZ, NULL, path, &bytes));
    return GetLastError() == ERROR_SUCCESS;
}

__declspec(dllexport) BOOL WINAPI DeleteProfileW(LPCWSTR sid, LPCWSTR path, LPCWSTR computer)
{
    WCHAR key[400] = PROFILE_LIST L"\\", folder[400];
    DWORD bytes = sizeof folder;
    wcscat(key, sid);
    SetLastError(RegGetValueW(HKEY_LOCAL_MACHINE, key, L"ProfileImagePath", RRF_RT_REG_SZ, NULL, folder, &bytes));
    if (GetLastError() != ERROR_SUCCESS) return FALSE;
    RegDeleteTreeW(HKEY_LOCAL_MACHINE, key);
    return RemoveDirectoryW(folder);
}
