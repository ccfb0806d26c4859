// What the Win32 files share.
using System;
using System.ComponentModel;
using System.Runtime.InteropServices;
using System.Security.Principal;

namespace Poolkeeper
{
    internal static class Win32
    {
        public static HostError Error(int code, string subject)
        {
            return new HostError(code, subject, new Win32Exception(code).Message);
        }

        public static HostError LastError(string subject)
        {
            return Error(Marshal.GetLastWin32Error(), subject);
        }

        public static void Require(bool succeeded, string subject)
        {
            if (!succeeded) throw LastError(subject);
        }

        public static string SidAt(IntPtr sid)
        {
            return sid == IntPtr.Zero ? null : new SecurityIdentifier(sid).Value;
        }

        /// A job can set any time on its files.
        public static DateTime Time(long fileTime)
        {
            return DateTime.FromFileTimeUtc(Math.Min(Math.Max(fileTime, 0), DateTime.MaxValue.ToFileTimeUtc()));
        }

        [DllImport("kernel32.dll")]
        public static extern IntPtr LocalFree(IntPtr memory);
    }

    internal sealed class NativeBuffer : IDisposable
    {
        public readonly IntPtr Start;
        public readonly int Length;

        public NativeBuffer(int length)
        {
            Length = length;
            Start = Marshal.AllocHGlobal(length);
        }

        public int Int32At(int offset) { return Marshal.ReadInt32(Start, offset); }
        public long Int64At(int offset) { return Marshal.ReadInt64(Start, offset); }
        public IntPtr PointerAt(int offset) { return Marshal.ReadIntPtr(Start, offset); }
        public void Dispose() { Marshal.FreeHGlobal(Start); }
    }
}
