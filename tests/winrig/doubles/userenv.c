/* Wine has no DeleteProfileW. This one fails as Windows has been seen to: it removes the key, leaves a folder that
   is not empty, and gives error 145. A second call then gives error 2. */
#include <windows.h>
#include <profinfo.h>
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

/* For the account that netapi32.c adds, whose folder's name is taken. */
#define ADDED_SID L"S-1-5-21-0-0-0-1999"

__declspec(dllexport) BOOL WINAPI LoadUserProfileW(HANDLE token, PROFILEINFOW *profile)
{
    WCHAR folder[400] = L"C:\\users\\";
    wcscat(wcscat(folder, profile->lpUserName), L".NODE7");
    RegSetKeyValueW(HKEY_LOCAL_MACHINE, PROFILE_LIST L"\\" ADDED_SID, L"ProfileImagePath", REG_SZ, folder, 2 * wcslen(folder) + 2);
    return CreateDirectoryW(folder, NULL)
        && !RegCreateKeyExW(HKEY_USERS, ADDED_SID, 0, NULL, REG_OPTION_VOLATILE, KEY_READ, NULL, (HKEY *)&profile->hProfile, NULL);
}

__declspec(dllexport) BOOL WINAPI UnloadUserProfile(HANDLE token, HANDLE profile)
{
    return !RegCloseKey(profile) && !RegDeleteKeyW(HKEY_USERS, ADDED_SID);
}
