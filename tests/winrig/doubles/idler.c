/* A process that stays. It writes its pid to the file PID_FILE, after it has locked the file HOLD, if that is set.
   With CHILD set it runs that command, which writes its pid to PID_FILE.child. */
#include <windows.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    char pid_file[300], child[300], child_pid_file[320];
    STARTUPINFOA startup = {sizeof startup};
    PROCESS_INFORMATION started;
    FILE *file;
    if (getenv("HOLD") && CreateFileA(getenv("HOLD"), GENERIC_READ, 0, NULL, OPEN_EXISTING, 0, NULL) == INVALID_HANDLE_VALUE)
        return 1;
    GetEnvironmentVariableA("PID_FILE", pid_file, sizeof pid_file);
    if (GetEnvironmentVariableA("CHILD", child, sizeof child)) {
        sprintf(child_pid_file, "%s.child", pid_file);
        SetEnvironmentVariableA("CHILD", NULL);
        SetEnvironmentVariableA("PID_FILE", child_pid_file);
        CreateProcessA(NULL, child, NULL, NULL, FALSE, 0, NULL, NULL, &startup, &started);
    }
    file = fopen(pid_file, "w");
    fprintf(file, "%lu\n", GetCurrentProcessId());
    fclose(file);
    Sleep(INFINITE);
}
