// The two cleaners on a real account, profile and process, made as a starter makes them. They may clear nothing else.
using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;
using Microsoft.Win32.SafeHandles;

namespace Poolkeeper
{
    public class AccountChecks
    {
        readonly SelfCheck self;
        readonly IMachine machine;
        // No pid begins with a zero, so no starter will ever use this name.
        readonly string name = "condor-run-0" + new Random().Next(100000, 999999);
        readonly string password = "aZ9!" + Guid.NewGuid().ToString("N");
        string sid, clash;
        bool wasAdded;
        SafeWaitHandle token;
        ProfileInfo profile;
        Started child;

        public AccountChecks(SelfCheck self)
        {
            this.self = self;
            machine = self.Machine;
        }

        public void Run(bool isAllowed)
        {
            string whyNot = isAllowed ? null : "It needs condor_self_check_make_account=true";
            Action<string, Func<string>> step = (title, check) => self.Check(title, () =>
            {
                if (whyNot != null) throw new NotRun(whyNot);
                return check();
            });
            step("clashing_names", LoadProfile);
            if (isAllowed && profile.Profile == IntPtr.Zero) whyNot = "No profile could be loaded";
            step("loaded_profile", LoadedProfileStays);
            step("second_account", LostProcessIsEnded);
            step("delete_profile", IdleProfileGoes);
            step("left_hive", LeftHiveGoes);
            if (wasAdded) self.Check("account_removed", TidyUp);
        }

        string LoadProfile()
        {
            const int User = 1, Script = 1;
            var user = new UserInfo { Name = name, Password = password, Privilege = User, Comment = Accounts.GeneratedComment, Flags = Script };
            int status = NetUserAdd(null, 1, ref user, IntPtr.Zero);
            if (status != 0) throw new NotRun(Win32.Error(status, "the account " + name).Message);
            wasAdded = true;
            sid = machine.LocalAccounts().Single(account => account.Name == name).Sid;
            clash = Directory.CreateDirectory(Paths.Join(machine.ProfilesFolder(), name) + @"\AppData").Parent.FullName;
            Load();
            string folder = Paths.Name(machine.ProfileKeys().Single(key => key.Name == sid).Folder);
            SelfCheck.Require(!Paths.Same(folder, name), "Windows gave the account a folder that was there before");
            SelfCheck.Require(new SlotNames(null, new string[0]).AccountOf(folder) == name, "The folder " + folder + " is not recognised");
            return "With its name taken, the account got the folder " + folder;
        }

        /// This process has the hive open, so Windows must refuse to unload it.
        string LoadedProfileStays()
        {
            return Expect(CleanProfiles(), "folder_without_key cleared, hive_left_loaded failed");
        }

        string LostProcessIsEnded()
        {
            const int Suspended = 0x4; // so it needs no desktop
            var startup = new byte[IntPtr.Size == 8 ? 104 : 68];
            startup[0] = (byte)startup.Length;
            string program = Path.Combine(Environment.SystemDirectory, "cmd.exe");
            Win32.Require(CreateProcessWithTokenW(token, 0, program, new StringBuilder("cmd.exe"), Suspended, IntPtr.Zero, null, startup, out child), "starting " + program);
            // With this process as its parent the cleaner must spare it. The call that ends it is then tried alone.
            var reasons = Clean(steps => steps.CleanOrphans());
            var seen = machine.Processes.List().FirstOrDefault(process => process.Pid == child.Pid);
            if (seen == null) return Expect(reasons, "starter_gone cleared"); // a service made it, and became its parent
            SelfCheck.Require(seen.Sid == sid && seen.Logon != null, "The process is not seen to be the account's");
            SelfCheck.Require(machine.Processes.End(seen) && WaitForSingleObject(child.Process, 10000) == 0, "The process was not ended");
            return Expect(reasons, "started_by_other none");
        }

        string IdleProfileGoes()
        {
            Unload();
            for (int waited = 0; waited < 60 && machine.LoadedHives().Any(hive => hive.StartsWith(sid, StringComparison.Ordinal)); waited++) Sweep.Pause(0.5);
            return Expect(CleanProfiles(), "idle_profile cleared");
        }

        /// As a killed starter leaves it: the handle is closed, and nobody unloads the profile.
        string LeftHiveGoes()
        {
            Load();
            RegCloseKey(profile.Profile);
            profile.Profile = IntPtr.Zero;
            token.Dispose();
            return Expect(CleanProfiles(), "hive_left_loaded cleared");
        }

        string CleanProfiles()
        {
            string reasons = Clean(steps => steps.CleanProfiles());
            if (reasons.Contains("starter_running")) throw new NotRun("A starter is running");
            return reasons;
        }

        void Load()
        {
            const int Interactive = 2, NoDialogs = 1;
            Win32.Require(LogonUserW(name, ".", password, Interactive, 0, out token), "logging on as " + name);
            profile = new ProfileInfo { Size = Marshal.SizeOf(new ProfileInfo()), Flags = NoDialogs, UserName = name };
            Win32.Require(LoadUserProfileW(token, ref profile), "loading the profile of " + name);
        }

        string TidyUp()
        {
            Unload();
            foreach (string hive in machine.LoadedHives().Where(one => one == sid || one == sid + "_Classes")) machine.UnloadHive(hive);
            if (sid != null && machine.ProfileKeys().Any(key => key.Name == sid)) machine.DeleteProfile(sid);
            if (clash != null) Clean(steps => steps.CleanProfiles());
            int status = NetUserDel(null, name);
            if (status != 0) throw Win32.Error(status, "the account " + name);
            var left = Directory.GetDirectories(machine.ProfilesFolder(), name + "*");
            SelfCheck.Require(left.Length == 0, "Remove by hand: " + string.Join(", ", left));
            return "The account " + name + " and its profile are gone";
        }

        void Unload()
        {
            if (child.Process != IntPtr.Zero)
            {
                TerminateProcess(child.Process, 1);
                CloseHandle(child.Process);
                CloseHandle(child.Thread);
                child = new Started();
            }
            if (profile.Profile != IntPtr.Zero) UnloadUserProfile(token, profile.Profile);
            profile.Profile = IntPtr.Zero;
            if (token != null) token.Dispose();
        }

        /// Looks first, and then lets the cleaner have only what belongs to this check's account.
        string Clean(Func<Steps, Map> cleaner)
        {
            var options = new Hashtable
            {
                { "timeout", "60s" }, { "deadline", "15m" }, { "confirm_delay", "0" }, { "min_age", "0" }, { "retry_delay", "5s" },
                { "ignore_budgets", true }, { "budget_count", 0 }, { "budget_percent", 0 }, { "pile_warning", 1000 }, { "max_findings", int.MaxValue },
                { "bin_dir", self.Options.Word("bin_dir") }, { "config_file", self.Options.Word("config_file") },
            };
            Func<bool, List<Map>> own = checkMode =>
                ((List<Map>)cleaner(new Steps(machine, options, checkMode))["findings"]).Where(finding => (string)finding["owner"] == name).ToList();
            options["only"] = own(true).Select(finding => finding["id"]).ToList();
            return string.Join(", ", own(false).Select(finding => finding["reason"] + " " + finding["outcome"]).OrderBy(one => one, StringComparer.Ordinal));
        }

        static string Expect(string found, string expected)
        {
            SelfCheck.Require(found == expected, "The cleaner said '" + found + "', and not '" + expected + "'");
            return "The cleaner said '" + found + "'";
        }

        [StructLayout(LayoutKind.Sequential, CharSet = CharSet.Unicode)]
        public struct UserInfo
        {
            public string Name, Password;
            public int PasswordAge, Privilege;
            public string Home, Comment;
            public int Flags;
            public string Script;
        }

        [StructLayout(LayoutKind.Sequential, CharSet = CharSet.Unicode)]
        public struct ProfileInfo
        {
            public int Size, Flags;
            public string UserName;
            public IntPtr Path, DefaultPath, Server, PolicyPath, Profile;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct Started
        {
            public IntPtr Process, Thread;
            public int Pid, ThreadId;
        }

        [DllImport("netapi32.dll", CharSet = CharSet.Unicode)]
        static extern int NetUserAdd(string server, int level, ref UserInfo user, IntPtr badField);

        [DllImport("netapi32.dll", CharSet = CharSet.Unicode)]
        static extern int NetUserDel(string server, string name);

        [DllImport("advapi32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        static extern bool LogonUserW(string name, string domain, string password, int type, int provider, out SafeWaitHandle token);

        [DllImport("advapi32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        static extern bool CreateProcessWithTokenW(
            SafeWaitHandle token, int logonFlags, string program, StringBuilder commandLine, int flags, IntPtr environment, string folder,
            byte[] startup, out Started started);

        [DllImport("userenv.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        static extern bool LoadUserProfileW(SafeWaitHandle token, ref ProfileInfo profile);

        [DllImport("userenv.dll")]
        static extern bool UnloadUserProfile(SafeWaitHandle token, IntPtr profile);

        [DllImport("advapi32.dll")]
        static extern int RegCloseKey(IntPtr key);

        [DllImport("kernel32.dll")]
        static extern bool TerminateProcess(IntPtr process, int status);

        [DllImport("kernel32.dll")]
        static extern int WaitForSingleObject(IntPtr handle, int milliseconds);

        [DllImport("kernel32.dll")]
        static extern bool CloseHandle(IntPtr handle);
    }
}
