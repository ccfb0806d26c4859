// The remover on this host's own file system. Each case has a folder to remove, and beside it a canary that must stay.
using System;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Security.AccessControl;

namespace Poolkeeper
{
    public class FileChecks
    {
        const string Stranger = "S-1-5-21-1-2-3-4567"; // nobody's
        readonly SelfCheck self;
        readonly IFiles files;
        string scratch, toRemove, canary;

        public FileChecks(SelfCheck self)
        {
            this.self = self;
            files = self.Machine.Files;
        }

        string CanaryFile { get { return Paths.Join(canary, "canary.txt"); } }

        public void Run(string parent)
        {
            string real = files.Resolve(parent);
            if (real == null) throw Options.Refuse("scratch_dir", parent, "a folder that exists");
            scratch = Paths.Join(real, "poolkeeper-self-check-" + Guid.NewGuid().ToString("N").Substring(0, 8));
            self.Machine.MakePrivateFolder(scratch, false);
            Case("junctions", Junctions);
            Case("symbolic_links", SymbolicLinks);
            Case("hard_links", HardLinks);
            Case("odd_names", OddNames);
            Case("acls", Acls);
            Case("locks", Locks);
            Case("lock_holders", LockHolders);
            self.Check("scratch_removed", () => Remove(scratch));
        }

        void Case(string name, Func<string> check)
        {
            self.Check(name, () =>
            {
                toRemove = Directory.CreateDirectory(Paths.Join(scratch, name)).FullName;
                canary = Directory.CreateDirectory(toRemove + "-canary").FullName;
                File.WriteAllText(CanaryFile, "stay");
                string seen = check();
                SelfCheck.Require(File.Exists(CanaryFile), "The canary outside the folder was removed");
                return seen;
            });
        }

        /// As in every profile: one that nobody may list, and one that makes a loop.
        string Junctions()
        {
            Link("/J", "Application Data", canary);
            Link("/J", "Loop", toRemove);
            SetAcl(Paths.Join(toRemove, "Application Data"), "D:(D;;0x1;;;WD)(A;;FA;;;BA)(A;;FA;;;SY)");
            return Remove(toRemove);
        }

        string SymbolicLinks()
        {
            Link("/D", "folder", canary);
            Link("", "file", CanaryFile);
            return Remove(toRemove);
        }

        string HardLinks()
        {
            if (!CreateHardLinkW(Paths.Join(toRemove, "link"), CanaryFile, IntPtr.Zero)) throw new NotRun("No hard link can be made here");
            File.SetAttributes(CanaryFile, FileAttributes.ReadOnly);
            string seen;
            try { seen = Remove(toRemove); }
            catch (HostError) { seen = "A read-only file with other names is left, since this Windows cannot remove just one"; }
            bool isAsItWas = (File.GetAttributes(CanaryFile) & FileAttributes.ReadOnly) != 0;
            File.SetAttributes(CanaryFile, FileAttributes.Normal);
            SelfCheck.Require(isAsItWas, "The file's other name lost its read-only attribute");
            return seen;
        }

        string OddNames()
        {
            string path = @"\\?\" + toRemove;
            foreach (string name in new[] { "nul", "dot.", "space ", "\u00e9\u4e2d", new string('a', 200), new string('b', 200) })
                SelfCheck.Require(CreateDirectoryW(path += @"\" + name, IntPtr.Zero), "The folder " + name + " cannot be made");
            File.WriteAllText(Paths.Join(toRemove, "flags"), "");
            File.SetAttributes(Paths.Join(toRemove, "flags"), FileAttributes.ReadOnly | FileAttributes.Hidden | FileAttributes.System);
            return Remove(toRemove);
        }

        /// Only the backup and restore privileges get past this ACL.
        string Acls()
        {
            string inner = Directory.CreateDirectory(Paths.Join(toRemove, "inner")).FullName, file = Paths.Join(inner, "file");
            File.WriteAllText(file, "");
            foreach (string path in new[] { file, inner, toRemove }) SetAcl(path, "D:P(A;;FA;;;" + Stranger + ")");
            using (var entry = files.Open(toRemove, Purpose.Inspect))
                SelfCheck.Require(entry.Trustees().SequenceEqual(new[] { Stranger }), "The ACL that was set is not the one that is read");
            return Remove(toRemove);
        }

        string Locks()
        {
            foreach (string name in new[] { "a", "z" }) File.WriteAllText(Paths.Join(toRemove, name), "");
            int code = 0;
            using (File.Open(Paths.Join(toRemove, "held"), FileMode.Create, FileAccess.Write, FileShare.None))
            {
                try { Remove(toRemove); }
                catch (HostError error) { code = error.Code; }
            }
            SelfCheck.Require(code == HostError.SharingViolation, "A locked file gave Win32 error " + code);
            SelfCheck.Require(Directory.GetFiles(toRemove).Length == 3, "Part of a locked folder was removed");
            return "A locked folder is left whole. Unlocked: " + Remove(toRemove);
        }

        string LockHolders()
        {
            using (File.Open(CanaryFile, FileMode.Open, FileAccess.Write, FileShare.None))
                SelfCheck.Require(files.Holders(Trees.FilesAt(files, canary).ToList()).Contains(Process.GetCurrentProcess().Id), "Restart Manager does not name the holder of a locked file");
            return "Restart Manager names the holder of a locked file";
        }

        /// As the cleaner does it. A virus scanner may hold what has just been written.
        string Remove(string path)
        {
            for (int attempt = 1; ; attempt++)
            {
                try
                {
                    using (var top = Trees.OpenHere(files, path, Purpose.RemoveFolder))
                    {
                        Trees.RequireUnlocked(files, top, path);
                        Trees.Remove(files, top, path, false);
                    }
                    SelfCheck.Require(files.Resolve(path) == null, path + " is still there");
                    return attempt == 1 ? "Removed" : "Removed at attempt " + attempt;
                }
                catch (HostError)
                {
                    if (attempt == 3) throw;
                    Sweep.Pause(0.5);
                }
            }
        }

        void Link(string kind, string name, string target)
        {
            string path = Paths.Join(toRemove, name);
            // Through the environment, so that cmd.exe reads no part of a path as a command.
            var start = new ProcessStartInfo(Path.Combine(Environment.SystemDirectory, "cmd.exe"), "/d /c mklink " + kind + " \"%LINK%\" \"%TARGET%\"")
            {
                UseShellExecute = false, CreateNoWindow = true, RedirectStandardOutput = true, RedirectStandardError = true,
            };
            start.EnvironmentVariables["LINK"] = path;
            start.EnvironmentVariables["TARGET"] = target;
            using (var process = Process.Start(start)) process.WaitForExit(30000);
            if (!Trees.Children(files, toRemove).Any(child => child.Name == name && child.IsLink)) throw new NotRun("mklink " + kind + " made no link here");
        }

        static void SetAcl(string path, string sddl)
        {
            const int WriteAcl = 0x40000, ShareAll = 7, OpenExisting = 3, LinkItself = 0x02200000, Acl = 0x4;
            var descriptor = new RawSecurityDescriptor(sddl);
            var bytes = new byte[descriptor.BinaryLength];
            descriptor.GetBinaryForm(bytes, 0);
            using (var handle = CreateFileW(path, WriteAcl, ShareAll, IntPtr.Zero, OpenExisting, LinkItself, IntPtr.Zero))
                Win32.Require(!handle.IsInvalid && SetKernelObjectSecurity(handle, Acl, bytes), path);
        }

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        static extern Microsoft.Win32.SafeHandles.SafeFileHandle CreateFileW(
            string path, int access, int share, IntPtr security, int mode, int flags, IntPtr template);

        [DllImport("advapi32.dll", SetLastError = true)]
        static extern bool SetKernelObjectSecurity(SafeHandle handle, int parts, byte[] descriptor);

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode)]
        static extern bool CreateHardLinkW(string path, string existing, IntPtr security);

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode)]
        static extern bool CreateDirectoryW(string path, IntPtr security);
    }
}
