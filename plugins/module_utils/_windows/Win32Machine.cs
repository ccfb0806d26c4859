// This Windows host: its accounts, its registry and its programs.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Security.Principal;
using System.Text;
using System.Text.RegularExpressions;
using Ansible.Privilege;
using Microsoft.Win32;
using Microsoft.Win32.SafeHandles;

namespace Poolkeeper
{
    public sealed class Win32Machine : IMachine, IDisposable
    {
        const string ProfileList = @"SOFTWARE\Microsoft\Windows NT\CurrentVersion\ProfileList";
        readonly IFiles files = new Win32Files();
        readonly IProcesses processes = new Win32Processes();
        // They reach past ACLs, so that none has to be changed. Those that the account lacks are left out.
        readonly PrivilegeEnabler privileges = new PrivilegeEnabler(false, "SeBackupPrivilege", "SeRestorePrivilege", "SeDebugPrivilege");
        string sid;

        public void Dispose() { privileges.Dispose(); }

        public string Name { get { return Environment.MachineName; } }
        public IFiles Files { get { return files; } }
        public IProcesses Processes { get { return processes; } }

        public string Sid
        {
            get
            {
                if (sid != null) return sid;
                const int ViewLocalInformation = 1, AccountDomain = 5;
                IntPtr policy, domain;
                Require(LsaNtStatusToWinError(LsaOpenPolicy(IntPtr.Zero, new byte[48], ViewLocalInformation, out policy)), "this machine's SID");
                int status = LsaQueryInformationPolicy(policy, AccountDomain, out domain);
                LsaClose(policy);
                Require(LsaNtStatusToWinError(status), "this machine's SID");
                try { return sid = Win32.SidAt(Marshal.ReadIntPtr(domain, 2 * IntPtr.Size)); } // after the domain's name
                finally { LsaFreeMemory(domain); }
            }
        }

        public string OwnSid
        {
            get { using (var identity = WindowsIdentity.GetCurrent()) return identity.User.Value; }
        }

        public bool IsAdministrator
        {
            get
            {
                using (var identity = WindowsIdentity.GetCurrent())
                    return new WindowsPrincipal(identity).IsInRole(WindowsBuiltInRole.Administrator);
            }
        }

        public bool IsInDomain
        {
            get
            {
                const int Unjoined = 1, InWorkgroup = 2;
                IntPtr name;
                int status;
                Require(NetGetJoinInformation(null, out name, out status), "this machine's domain");
                NetApiBufferFree(name);
                return status != Unjoined && status != InWorkgroup;
            }
        }

        /// Not under ProgramData, where any job could make the folder first.
        public string OwnFolder
        {
            get
            {
                string programs = Environment.GetEnvironmentVariable("ProgramW6432");
                return Path.Combine(programs ?? Environment.GetFolderPath(Environment.SpecialFolder.ProgramFiles), "poolkeeper");
            }
        }

        public string TempFolder { get { return Path.Combine(Environment.GetFolderPath(Environment.SpecialFolder.Windows), "Temp"); } }

        public string SystemFolder { get { return Environment.SystemDirectory; } }

        public void MakePrivateFolder(string path, bool usersMayRead)
        {
            if (Directory.Exists(path)) return;
            Directory.CreateDirectory(Path.GetDirectoryName(path));
            var attributes = new SecurityAttributes { Size = Marshal.SizeOf(new SecurityAttributes()) };
            Win32.Require(ConvertStringSecurityDescriptorToSecurityDescriptorW(
                "D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)" + (usersMayRead ? "(A;OICI;FRFX;;;BU)" : ""), 1, out attributes.Descriptor, IntPtr.Zero), path);
            try
            {
                if (!CreateDirectoryW(path, ref attributes) && Marshal.GetLastWin32Error() != 183) throw Win32.LastError(path);
            }
            finally { Win32.LocalFree(attributes.Descriptor); }
        }

        public List<Account> LocalAccounts()
        {
            const int NormalAccounts = 2, All = -1;
            IntPtr users;
            int count, total;
            Require(NetUserEnum(null, 20, NormalAccounts, out users, All, out count, out total, IntPtr.Zero), "the local accounts");
            try
            {
                int pointer = IntPtr.Size; // USER_INFO_20: name, full name, comment, flags, RID
                return Enumerable.Range(0, count).Select(n => users + n * (3 * pointer + 8)).Select(user => new Account
                {
                    Name = Marshal.PtrToStringUni(Marshal.ReadIntPtr(user)),
                    Comment = Marshal.PtrToStringUni(Marshal.ReadIntPtr(user, 2 * pointer)),
                    Sid = Sid + "-" + (uint)Marshal.ReadInt32(user, 3 * pointer + 4),
                }).ToList();
            }
            finally { NetApiBufferFree(users); }
        }

        public string ProfilesFolder()
        {
            var path = new StringBuilder(1024);
            int length = path.Capacity;
            Win32.Require(GetProfilesDirectoryW(path, ref length), "the profiles folder");
            return path.ToString();
        }

        public List<ProfileKey> ProfileKeys()
        {
            using (var list = OpenProfileList(false))
            {
                // Windows renames keys to .bak and back, so a list that changed while it was read may lack one.
                for (int attempt = 0; attempt < 5; attempt++)
                {
                    var names = list.GetSubKeyNames();
                    var keys = names.Select(name => ReadProfileKey(list, name)).ToList();
                    if (!keys.Contains(null) && list.GetSubKeyNames().SequenceEqual(names)) return keys;
                }
            }
            throw new PoolkeeperError("the registry's list of profiles keeps changing");
        }

        public List<string> LoadedHives()
        {
            return Registry.Users.GetSubKeyNames().ToList();
        }

        public int UnloadHive(string name)
        {
            return RegUnLoadKeyW(new IntPtr((int)RegistryHive.Users), name);
        }

        public int DeleteProfile(string accountSid)
        {
            return DeleteProfileW(accountSid, null, null) ? 0 : Marshal.GetLastWin32Error();
        }

        public void DeleteProfileKey(string name)
        {
            using (var list = OpenProfileList(true)) list.DeleteSubKeyTree(name, false);
        }

        /// Never C:\condor on a guess: on a host without HTCondor, any user may make that folder.
        public List<string> ProgramFolders()
        {
            var folders = new List<string>();
            foreach (var view in new[] { RegistryView.Registry64, RegistryView.Registry32 })
            {
                using (var machine = RegistryKey.OpenBaseKey(RegistryHive.LocalMachine, view))
                using (var key = machine.OpenSubKey(@"SOFTWARE\Condor"))
                {
                    string release = key == null ? null : key.GetValue("RELEASE_DIR") as string;
                    if (!string.IsNullOrEmpty(release)) folders.Add(release + @"\bin");
                }
            }
            return folders.Concat((Environment.GetEnvironmentVariable("PATH") ?? "").Split(';')).ToList();
        }

        public ProgramResult Run(string program, IList<string> arguments, IDictionary<string, string> environment, double timeout)
        {
            var start = new ProcessStartInfo(program, string.Join(" ", arguments.Select(Quoted)))
            {
                UseShellExecute = false,
                CreateNoWindow = true,
                RedirectStandardInput = true,
                RedirectStandardOutput = true,
                RedirectStandardError = true,
                StandardOutputEncoding = Encoding.UTF8,
            };
            foreach (var variable in environment) start.EnvironmentVariables[variable.Key] = variable.Value;
            try
            {
                using (var process = Process.Start(start))
                {
                    process.StandardInput.Close();
                    var output = process.StandardOutput.ReadToEndAsync();
                    var errors = process.StandardError.ReadToEndAsync();
                    int patience = (int)(timeout * 1000);
                    if (process.WaitForExit(patience) && output.Wait(patience) && errors.Wait(patience))
                        return new ProgramResult { Status = process.ExitCode, Output = output.Result, Errors = errors.Result };
                    if (!process.HasExited) process.Kill();
                    throw new PoolkeeperError(Paths.Name(program) + " gave no answer within " + Text.Span(timeout));
                }
            }
            catch (System.ComponentModel.Win32Exception error) { throw Win32.Error(error.NativeErrorCode, program); }
        }

        static string Quoted(string argument)
        {
            return "\"" + Regex.Replace(argument, @"(\\*)(""|\z)", end =>
                end.Groups[1].Value + end.Groups[1].Value + (end.Groups[2].Length > 0 ? "\\\"" : "")) + "\"";
        }

        static RegistryKey OpenProfileList(bool writable)
        {
            using (var machine = RegistryKey.OpenBaseKey(RegistryHive.LocalMachine, RegistryView.Registry64))
            {
                var list = machine.OpenSubKey(ProfileList, writable);
                if (list == null) throw new PoolkeeperError("the registry has no " + ProfileList);
                return list;
            }
        }

        static ProfileKey ReadProfileKey(RegistryKey list, string name)
        {
            using (var key = list.OpenSubKey(name))
            {
                if (key == null) return null;
                object folder = key.GetValue("ProfileImagePath");
                if (folder != null && !(folder is string)) throw new PoolkeeperError("ProfileImagePath of " + name + " is not text");
                long written;
                var none = IntPtr.Zero;
                Require(RegQueryInfoKeyW(key.Handle, none, none, none, none, none, none, none, none, none, none, out written), name);
                return new ProfileKey
                {
                    Name = name,
                    Folder = string.IsNullOrWhiteSpace((string)folder) ? null : Environment.ExpandEnvironmentVariables((string)folder),
                    Written = Win32.Time(written),
                    Used = new[] { TimeIn(key, "LocalProfileLoadTime"), TimeIn(key, "LocalProfileUnLoadTime") }.Max(),
                };
            }
        }

        static DateTime? TimeIn(RegistryKey key, string name)
        {
            int? high = key.GetValue(name + "High") as int?, low = key.GetValue(name + "Low") as int?;
            if (high == null || low == null || high <= 0) return null;
            return Win32.Time((long)high.Value << 32 | (uint)low.Value);
        }

        static void Require(int status, string subject)
        {
            if (status != 0) throw Win32.Error(status, subject);
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct SecurityAttributes
        {
            public int Size;
            public IntPtr Descriptor;
            public int Inherit;
        }

        [DllImport("userenv.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        static extern bool GetProfilesDirectoryW(StringBuilder path, ref int length);

        [DllImport("userenv.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        static extern bool DeleteProfileW(string sid, string path, string computer);

        [DllImport("netapi32.dll", CharSet = CharSet.Unicode)]
        static extern int NetUserEnum(string server, int level, int filter, out IntPtr users, int length, out int count, out int total, IntPtr resume);

        [DllImport("advapi32.dll")]
        static extern int LsaOpenPolicy(IntPtr system, byte[] attributes, int access, out IntPtr policy);

        [DllImport("advapi32.dll")]
        static extern int LsaQueryInformationPolicy(IntPtr policy, int informationClass, out IntPtr information);

        [DllImport("advapi32.dll")]
        static extern int LsaNtStatusToWinError(int status);

        [DllImport("advapi32.dll")]
        static extern int LsaFreeMemory(IntPtr memory);

        [DllImport("advapi32.dll")]
        static extern int LsaClose(IntPtr policy);

        [DllImport("netapi32.dll", CharSet = CharSet.Unicode)]
        static extern int NetGetJoinInformation(string server, out IntPtr name, out int status);

        [DllImport("netapi32.dll")]
        static extern int NetApiBufferFree(IntPtr buffer);

        [DllImport("advapi32.dll", CharSet = CharSet.Unicode)]
        static extern int RegUnLoadKeyW(IntPtr root, string name);

        [DllImport("advapi32.dll")]
        static extern int RegQueryInfoKeyW(
            SafeRegistryHandle key, IntPtr name, IntPtr nameLength, IntPtr reserved, IntPtr keys, IntPtr longestKey, IntPtr longestClass,
            IntPtr values, IntPtr longestName, IntPtr longestValue, IntPtr securityLength, out long written);

        [DllImport("advapi32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        static extern bool ConvertStringSecurityDescriptorToSecurityDescriptorW(string text, int revision, out IntPtr descriptor, IntPtr length);

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        static extern bool CreateDirectoryW(string path, ref SecurityAttributes attributes);
    }
}
