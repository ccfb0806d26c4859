// Files by handle. No call here follows a link in the last part of a path, except Resolve and Read.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Security.AccessControl;
using System.Text;
using Microsoft.Win32.SafeHandles;

namespace Poolkeeper
{
    public class Win32Files : IFiles
    {
        const uint ListFolder = 0x1, ReadAttributes = 0x80, WriteAttributes = 0x100;
        const uint Deleting = 0x10000, ReadControl = 0x20000, GenericRead = 0x80000000;
        const uint BackupSemantics = 0x02000000, OpenReparsePoint = 0x00200000;
        const FileShare ShareAll = FileShare.ReadWrite | FileShare.Delete;

        public IEntry Open(string path, Purpose purpose)
        {
            uint access = ReadAttributes;
            FileShare share = ShareAll;
            switch (purpose)
            {
                case Purpose.Inspect: access |= ReadControl; break;
                case Purpose.List: access |= ListFolder; break;
                case Purpose.Probe: access |= Deleting; share = FileShare.Read | FileShare.Delete; break;
                case Purpose.RemoveFile: access |= Deleting | WriteAttributes; share = FileShare.Read; break;
                default: access |= Deleting | WriteAttributes | ListFolder; share = FileShare.ReadWrite; break;
            }
            return new Win32Entry(path, OpenHandle(path, access, share, OpenReparsePoint));
        }

        public string Resolve(string path)
        {
            try
            {
                using (var entry = new Win32Entry(path, OpenHandle(path, ReadAttributes, ShareAll, 0)))
                    return entry.FinalPath;
            }
            catch (HostError) { return null; }
        }

        public Stream Read(string path)
        {
            return new FileStream(OpenHandle(path, GenericRead, ShareAll, 0), FileAccess.Read);
        }

        /// HTCondor skips names that begin with a dot.
        public void Write(string path, byte[] bytes)
        {
            const int ReplaceExisting = 0x1, WriteThrough = 0x8;
            string draft = Paths.Join(Paths.Parent(path), "." + Paths.Name(path) + ".new");
            File.Delete(draft);
            try
            {
                using (var file = new FileStream(draft, FileMode.CreateNew))
                {
                    file.Write(bytes, 0, bytes.Length);
                    file.Flush(true);
                }
                Win32.Require(MoveFileExW(draft, path, ReplaceExisting | WriteThrough), path);
            }
            finally { File.Delete(draft); }
        }

        public long[] Space(string path)
        {
            long free, total;
            Win32.Require(GetDiskFreeSpaceExW(path + @"\", out free, out total, IntPtr.Zero), path);
            return new[] { free, total };
        }

        public List<int> Holders(IList<string> files)
        {
            const int InfoBytes = 668, Most = 64; // RM_PROCESS_INFO begins with the pid
            uint session;
            if (RmStartSession(out session, 0, new StringBuilder(64)) != 0) return new List<int>();
            try
            {
                using (var buffer = new NativeBuffer(InfoBytes * Most))
                {
                    uint needed, count = Most, reasons = 0;
                    bool told = RmRegisterResources(session, (uint)files.Count, files.ToArray(), 0, IntPtr.Zero, 0, IntPtr.Zero) == 0
                        && RmGetList(session, out needed, ref count, buffer.Start, ref reasons) == 0 && needed > 0;
                    return Enumerable.Range(0, told ? (int)count : 0).Select(n => buffer.Int32At(n * InfoBytes)).ToList();
                }
            }
            finally { RmEndSession(session); }
        }

        /// With this prefix a path may be long, and names such as "nul" and "dot." mean what they say.
        static SafeFileHandle OpenHandle(string path, uint access, FileShare share, uint flags)
        {
            string literal = path.StartsWith(@"\\", StringComparison.Ordinal) ? @"\\?\UNC" + path.Substring(1) : @"\\?\" + path;
            if (path.EndsWith(":", StringComparison.Ordinal)) literal += @"\";
            var handle = CreateFileW(literal, access, share, IntPtr.Zero, FileMode.Open, flags | BackupSemantics, IntPtr.Zero);
            if (handle.IsInvalid) throw Win32.LastError(path);
            return handle;
        }

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        static extern SafeFileHandle CreateFileW(
            string path, uint access, FileShare share, IntPtr security, FileMode mode, uint flags, IntPtr template);

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        static extern bool MoveFileExW(string source, string target, int flags);

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        static extern bool GetDiskFreeSpaceExW(string folder, out long free, out long total, IntPtr allFree);

        [DllImport("rstrtmgr.dll", CharSet = CharSet.Unicode)]
        static extern int RmStartSession(out uint session, int flags, StringBuilder key);

        [DllImport("rstrtmgr.dll", CharSet = CharSet.Unicode)]
        static extern int RmRegisterResources(
            uint session, uint fileCount, string[] files, uint appCount, IntPtr apps, uint serviceCount, IntPtr services);

        [DllImport("rstrtmgr.dll")]
        static extern int RmGetList(uint session, out uint needed, ref uint count, IntPtr processes, ref uint reasons);

        [DllImport("rstrtmgr.dll")]
        static extern int RmEndSession(uint session);
    }

    public sealed class Win32Entry : IEntry
    {
        const int ReadOnly = 0x1, Folder = 0x10, Normal = 0x80, ReparsePoint = 0x400;
        const int BasicInfo = 0, NameInfo = 2, DispositionInfo = 4, TagInfo = 9, ListMore = 10, ListFromStart = 11, DispositionInfoEx = 21;
        const int NoMoreFiles = 18, MoreData = 234;
        readonly string path;
        readonly SafeFileHandle handle;
        readonly HandleInformation information;

        public Win32Entry(string path, SafeFileHandle handle)
        {
            this.path = path;
            this.handle = handle;
            if (!GetFileInformationByHandle(handle, out information))
            {
                var error = Win32.LastError(path);
                handle.Dispose();
                throw error;
            }
        }

        public FileFacts Facts
        {
            get
            {
                long bytes = (long)information.SizeHigh << 32 | information.SizeLow;
                return FactsOf(Paths.Name(path), information.Attributes, Tag(), bytes, information.Created, information.Written);
            }
        }

        public string Identity
        {
            get { return string.Format("{0:x}-{1:x}-{2:x}", information.Volume, information.IndexHigh, information.IndexLow); }
        }

        public string FinalPath
        {
            get
            {
                var text = new char[path.Length + 300];
                int length = GetFinalPathNameByHandleW(handle, text, text.Length, 0);
                if (length == 0 && Marshal.GetLastWin32Error() == MoreData) return path.Substring(0, 2) + PathOnVolume();
                if (length >= text.Length) length = GetFinalPathNameByHandleW(handle, text = new char[length + 1], text.Length, 0);
                Win32.Require(length > 0 && length < text.Length, path);
                return Paths.WithoutPrefix(new string(text, 0, length)).TrimEnd('\\');
            }
        }

        public List<FileFacts> Children()
        {
            var children = new List<FileFacts>();
            using (var buffer = new NativeBuffer(1 << 16))
            {
                for (int step = ListFromStart; GetFileInformationByHandleEx(handle, step, buffer.Start, buffer.Length); step = ListMore)
                {
                    for (int at = 0, next = -1; next != 0; at += next) // FILE_ID_BOTH_DIR_INFO, whose EaSize is a link's tag
                    {
                        next = buffer.Int32At(at);
                        string name = Marshal.PtrToStringUni(buffer.Start + at + 104, buffer.Int32At(at + 60) / 2);
                        if (name == "." || name == "..") continue;
                        children.Add(FactsOf(
                            name, buffer.Int32At(at + 56), buffer.Int32At(at + 64), buffer.Int64At(at + 40), buffer.Int64At(at + 8), buffer.Int64At(at + 24)));
                    }
                }
                int code = Marshal.GetLastWin32Error();
                if (code != NoMoreFiles) throw Win32.Error(code, path);
            }
            return children;
        }

        public List<string> Trustees()
        {
            var acl = Security().DiscretionaryAcl;
            var entries = acl == null ? new List<QualifiedAce>() : acl.OfType<QualifiedAce>().ToList();
            return entries.Where(ace => ace.AceQualifier == AceQualifier.AccessAllowed)
                .Select(ace => ace.SecurityIdentifier.Value).Distinct().ToList();
        }

        public string Owner()
        {
            var owner = Security().Owner;
            return owner == null ? null : owner.Value;
        }

        public void Delete()
        {
            const int Deleted = 0x1, DespiteReadOnly = 0x10;
            bool isReadOnly = (information.Attributes & ReadOnly) != 0;
            if (isReadOnly && information.Links > 1) // its other names share its attributes, so they must stay
            {
                if (!Set(DispositionInfoEx, BitConverter.GetBytes(Deleted | DespiteReadOnly)))
                    throw new HostError(HostError.AccessDenied, path, "It is read-only and has other hard links");
                return;
            }
            if (isReadOnly)
            {
                var basic = new byte[40]; // times of zero stay as they are
                BitConverter.GetBytes(Normal).CopyTo(basic, 32);
                Win32.Require(Set(BasicInfo, basic), path);
            }
            Win32.Require(Set(DispositionInfo, new byte[] { Deleted }), path);
        }

        public void Dispose() { handle.Dispose(); }

        /// For where GetFinalPathNameByHandle gives up on a long path, as Wine's does.
        string PathOnVolume()
        {
            using (var buffer = new NativeBuffer(4 + (1 << 16)))
            {
                Win32.Require(GetFileInformationByHandleEx(handle, NameInfo, buffer.Start, buffer.Length), path);
                return Marshal.PtrToStringUni(buffer.Start + 4, buffer.Int32At(0) / 2);
            }
        }

        /// 0 where it cannot be read, so that the link is not entered.
        int Tag()
        {
            if ((information.Attributes & ReparsePoint) == 0) return 0;
            using (var buffer = new NativeBuffer(8))
                return GetFileInformationByHandleEx(handle, TagInfo, buffer.Start, buffer.Length) ? buffer.Int32At(4) : 0;
        }

        bool Set(int informationClass, byte[] value)
        {
            return SetFileInformationByHandle(handle, informationClass, value, value.Length);
        }

        RawSecurityDescriptor Security()
        {
            const int OwnerAndAcl = 0x1 | 0x4;
            var descriptor = new byte[70000]; // an ACL has at most 64 KiB
            int needed;
            Win32.Require(GetKernelObjectSecurity(handle, OwnerAndAcl, descriptor, descriptor.Length, out needed), path);
            return new RawSecurityDescriptor(descriptor, 0);
        }

        static FileFacts FactsOf(string name, int attributes, int tag, long bytes, long created, long written)
        {
            return new FileFacts
            {
                Name = name,
                IsFolder = (attributes & Folder) != 0,
                IsLink = (attributes & ReparsePoint) != 0,
                ReparseTag = (attributes & ReparsePoint) != 0 ? (uint)tag : 0,
                Bytes = bytes,
                Changed = Win32.Time(Math.Max(created, written)),
            };
        }

        [StructLayout(LayoutKind.Sequential, Pack = 4)]
        public struct HandleInformation
        {
            public int Attributes;
            public long Created, Accessed, Written;
            public uint Volume, SizeHigh, SizeLow, Links, IndexHigh, IndexLow;
        }

        [DllImport("kernel32.dll", SetLastError = true)]
        static extern bool GetFileInformationByHandle(SafeFileHandle handle, out HandleInformation information);

        [DllImport("kernel32.dll", SetLastError = true)]
        static extern bool GetFileInformationByHandleEx(SafeFileHandle handle, int informationClass, IntPtr buffer, int length);

        [DllImport("kernel32.dll", SetLastError = true)]
        static extern bool SetFileInformationByHandle(SafeFileHandle handle, int informationClass, byte[] value, int length);

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        static extern int GetFinalPathNameByHandleW(SafeFileHandle handle, [Out] char[] path, int length, int flags);

        [DllImport("advapi32.dll", SetLastError = true)]
        static extern bool GetKernelObjectSecurity(SafeFileHandle handle, int parts, [Out] byte[] descriptor, int length, out int needed);
    }
}
