// The process table. A pid alone is never trusted: each handle is checked against the start time that was seen.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;

namespace Poolkeeper
{
    public class Win32Processes : IProcesses
    {
        const int Terminate = 0x1, ReadMemory = 0x10, Query = 0x1000, Synchronize = 0x100000;
        const int NoMoreFiles = 18, NoSuchProcess = 87;

        public List<ProcessFacts> List()
        {
            var processes = new List<ProcessFacts>();
            foreach (var process in Snapshot())
            {
                using (var handle = OpenProcess(Query, false, process.Pid))
                {
                    if (!handle.IsInvalid) Describe(handle, process);
                    else if (Marshal.GetLastWin32Error() == NoSuchProcess) continue;
                }
                processes.Add(process);
            }
            if (processes.Any(process => process.Sid == null)) AddHiddenOwners(processes);
            return processes;
        }

        public string CommandLine(ProcessFacts process)
        {
            using (var handle = OpenProcess(Query, false, process.Pid))
            {
                if (handle.IsInvalid || !IsSame(handle, process)) return null;
                return AskedCommandLine(handle) ?? CommandLineInMemory(process.Pid); // the open handle pins the pid
            }
        }

        public bool End(ProcessFacts process)
        {
            string subject = "pid " + process.Pid;
            using (var handle = OpenProcess(Terminate | Query | Synchronize, false, process.Pid))
            {
                if (handle.IsInvalid && Marshal.GetLastWin32Error() == NoSuchProcess) return false;
                Win32.Require(!handle.IsInvalid, subject);
                if (process.Logon == null || !IsSame(handle, process)) return false;
                if (TerminateProcess(handle, 1)) return true;
                var error = Win32.LastError(subject);
                if (WaitForSingleObject(handle, 100) == 0) return false; // it was ending by itself
                throw error;
            }
        }

        static bool IsSame(SafeWaitHandle handle, ProcessFacts seen)
        {
            var now = new ProcessFacts();
            Describe(handle, now);
            return now.Started != null && now.Started == seen.Started && now.Logon == seen.Logon
                && (now.Logon == null || now.Sid == seen.Sid);
        }

        static List<ProcessFacts> Snapshot()
        {
            var processes = new List<ProcessFacts>();
            using (var snapshot = CreateToolhelp32Snapshot(0x2, 0))
            {
                Win32.Require(!snapshot.IsInvalid, "the process list");
                var entry = new ProcessEntry { Size = Marshal.SizeOf(new ProcessEntry()) };
                for (bool more = Process32FirstW(snapshot, ref entry); more; more = Process32NextW(snapshot, ref entry))
                    if (entry.Pid != 0) processes.Add(new ProcessFacts { Pid = entry.Pid, ParentPid = entry.ParentPid, Name = entry.Name });
                Win32.Require(Marshal.GetLastWin32Error() == NoMoreFiles, "the process list");
            }
            return processes;
        }

        static void Describe(SafeWaitHandle handle, ProcessFacts process)
        {
            const int TokenQuery = 0x8, TokenUser = 1, TokenStatistics = 10;
            long started, ended, kernel, user;
            if (GetProcessTimes(handle, out started, out ended, out kernel, out user))
            {
                process.Started = Win32.Time(started);
                process.CpuSeconds = (kernel + user) / 1e7;
            }
            using (var buffer = new NativeBuffer(256))
            {
                if (K32GetProcessMemoryInfo(handle, buffer.Start, 8 + 8 * IntPtr.Size))
                    process.MemoryBytes = buffer.PointerAt(8 + IntPtr.Size).ToInt64(); // the working set
                SafeWaitHandle token;
                if (!OpenProcessToken(handle, TokenQuery, out token)) return;
                using (token)
                {
                    int needed;
                    if (!GetTokenInformation(token, TokenUser, buffer.Start, buffer.Length, out needed)) return;
                    process.Sid = Win32.SidAt(buffer.PointerAt(0));
                    if (GetTokenInformation(token, TokenStatistics, buffer.Start, buffer.Length, out needed))
                        process.Logon = buffer.Int64At(8).ToString("x");
                }
            }
        }

        /// Protected processes refuse their token, but the session manager knows whose they are.
        static void AddHiddenOwners(List<ProcessFacts> processes)
        {
            IntPtr list;
            int count;
            if (!WTSEnumerateProcessesW(IntPtr.Zero, 0, 1, out list, out count)) return;
            try
            {
                for (int n = 0, size = 8 + 2 * IntPtr.Size; n < count; n++) // WTS_PROCESS_INFO
                {
                    int pid = Marshal.ReadInt32(list, n * size + 4);
                    foreach (var process in processes.Where(one => one.Pid == pid && one.Sid == null))
                        process.Sid = Win32.SidAt(Marshal.ReadIntPtr(list, n * size + 8 + IntPtr.Size));
                }
            }
            finally { WTSFreeMemory(list); }
        }

        static string AskedCommandLine(SafeWaitHandle handle)
        {
            const int CommandLineInformation = 60; // since Windows 8.1
            using (var buffer = new NativeBuffer(0x10020))
            {
                int needed;
                if (NtQueryInformationProcess(handle, CommandLineInformation, buffer.Start, buffer.Length, out needed) != 0) return null;
                int bytes = buffer.Int32At(0) & 0xFFFF;
                return bytes == 0 ? null : Marshal.PtrToStringUni(buffer.PointerAt(IntPtr.Size), bytes / 2);
            }
        }

        static string CommandLineInMemory(int pid)
        {
            const int Parameters = 0x20, CommandLine = 0x70; // offsets in a 64-bit process
            using (var handle = OpenProcess(Query | ReadMemory, false, pid))
            using (var buffer = new NativeBuffer(0x10000))
            {
                int needed;
                IntPtr read;
                Func<IntPtr, int, bool> fetch = (at, length) => ReadProcessMemory(handle, at, buffer.Start, (IntPtr)length, out read);
                if (handle.IsInvalid || IntPtr.Size != 8 || NtQueryInformationProcess(handle, 0, buffer.Start, 48, out needed) != 0) return null;
                if (!fetch(buffer.PointerAt(8) + Parameters, 8) || !fetch(buffer.PointerAt(0) + CommandLine, 16)) return null;
                int bytes = buffer.Int32At(0) & 0xFFFF;
                return bytes > 0 && fetch(buffer.PointerAt(8), bytes) ? Marshal.PtrToStringUni(buffer.Start, bytes / 2) : null;
            }
        }

        [StructLayout(LayoutKind.Sequential, CharSet = CharSet.Unicode)]
        public struct ProcessEntry
        {
            public int Size, Usage, Pid;
            public IntPtr Heap;
            public int Module, Threads, ParentPid, Priority, Flags;
            [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 260)]
            public string Name;
        }

        [DllImport("kernel32.dll", SetLastError = true)]
        static extern SafeWaitHandle CreateToolhelp32Snapshot(int flags, int pid);

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        static extern bool Process32FirstW(SafeWaitHandle snapshot, ref ProcessEntry entry);

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        static extern bool Process32NextW(SafeWaitHandle snapshot, ref ProcessEntry entry);

        [DllImport("kernel32.dll", SetLastError = true)]
        static extern SafeWaitHandle OpenProcess(int access, bool inherit, int pid);

        [DllImport("kernel32.dll")]
        static extern bool GetProcessTimes(SafeWaitHandle process, out long started, out long ended, out long kernel, out long user);

        [DllImport("kernel32.dll")]
        static extern bool K32GetProcessMemoryInfo(SafeWaitHandle process, IntPtr counters, int length);

        [DllImport("kernel32.dll")]
        static extern bool ReadProcessMemory(SafeWaitHandle process, IntPtr address, IntPtr buffer, IntPtr length, out IntPtr read);

        [DllImport("kernel32.dll", SetLastError = true)]
        static extern bool TerminateProcess(SafeWaitHandle process, int status);

        [DllImport("kernel32.dll")]
        static extern int WaitForSingleObject(SafeWaitHandle handle, int milliseconds);

        [DllImport("advapi32.dll")]
        static extern bool OpenProcessToken(SafeWaitHandle process, int access, out SafeWaitHandle token);

        [DllImport("advapi32.dll")]
        static extern bool GetTokenInformation(SafeWaitHandle token, int informationClass, IntPtr buffer, int length, out int needed);

        [DllImport("ntdll.dll")]
        static extern int NtQueryInformationProcess(SafeWaitHandle process, int informationClass, IntPtr buffer, int length, out int needed);

        [DllImport("wtsapi32.dll")]
        static extern bool WTSEnumerateProcessesW(IntPtr server, int reserved, int version, out IntPtr list, out int count);

        [DllImport("wtsapi32.dll")]
        static extern void WTSFreeMemory(IntPtr memory);
    }
}
