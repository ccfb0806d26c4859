/* Stands for each of HTCondor's programs: it hands its arguments to the test, and prints the test's answer. */
#include <windows.h>
#include <stdio.h>
#include <string.h>

int main(int count, char **arguments, char **variables)
{
    char draft[64], request[64], reply[64];
    int status, letter;
    FILE *file;
    sprintf(draft, "C:\\rig\\calls\\%lu.draft", GetCurrentProcessId());
    sprintf(request, "C:\\rig\\calls\\%lu.request", GetCurrentProcessId());
    sprintf(reply, "C:\\rig\\calls\\%lu.reply", GetCurrentProcessId());
    file = fopen(draft, "wb");
    for (; *variables; variables++)
        if (strstr(*variables, "CONDOR_")) fprintf(file, "%c%s", 0, *variables);
    fprintf(file, "%c%c", 0, 0);
    for (int n = 0; n < count; n++) fprintf(file, "%s%c", arguments[n], 0);
    fclose(file);
    rename(draft, request);
    while (!(file = fopen(reply, "rb"))) Sleep(20);
    status = fgetc(file);
    while ((letter = fgetc(file)) != EOF) fputc(letter, status ? stderr : stdout);
    fclose(file);
    remove(reply);
    return status;
}
