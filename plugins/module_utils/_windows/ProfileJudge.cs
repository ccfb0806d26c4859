// Which profile folders and keys are HTCondor's leftovers. Nothing here changes anything.
using System;
using System.Collections.Generic;
using System.Linq;

namespace Poolkeeper
{
    /// A folder that no key names, or all the keys of one SID with their folders.
    public class Profile
    {
        public string Sid; // null for a folder without a key
        public List<ProfileKey> Keys = new List<ProfileKey>();
        public List<Folder> Folders = new List<Folder>();
    }

    public class ProfileJudge
    {
        public const string Kind = "win_profile";
        const string Prevention = "Only jobs with load_profile = true or an encrypted execute directory get a profile. No release fixes the leak.";
        readonly ProfileSnapshot snapshot;
        readonly IDictionary<string, string> leaked;

        public ProfileJudge(ProfileSnapshot snapshot, IDictionary<string, string> leaked)
        {
            this.snapshot = snapshot;
            this.leaked = leaked;
        }

        SlotNames Names { get { return snapshot.Accounts.Names; } }

        /// Null if it is plainly healthy, or if it is judged with its key by OfSid.
        public Finding OfFolder(string path)
        {
            string account = Names.AccountOf(Paths.Name(path));
            if (account == null) return null;
            var keys = snapshot.List.Naming(path);
            if (keys.Any(key => snapshot.SlotAccount(ProfileList.SidOf(key)) != null && Paths.Same(snapshot.PlaceOf(key), path))) return null;
            var finding = About(path, account == SlotNames.Temporary ? null : account, new Profile());
            finding.Paths = new[] { path };
            if (keys.Count > 0)
                return finding.Judged("kept", "other_account", "The key " + keys[0].Name + ", which is not proved to be HTCondor's, names this folder.");
            return Guarded(finding, () => Keyless(finding, path, account));
        }

        /// Null if it is not HTCondor's, or is plainly a running job's.
        public Finding OfSid(string sid)
        {
            string account = snapshot.SlotAccount(sid);
            var profile = new Profile { Sid = sid, Keys = snapshot.List.Of(sid) };
            if (account == null || profile.Keys.Count == 0) return null;
            var finding = About(snapshot.PlaceOf(profile.Keys[0]) ?? profile.Keys[0].Name, account, profile);
            finding.Id = Text.StableId(Kind, sid, profile.Keys.Select(key => key.Name + " " + key.Folder));
            finding.Paths = profile.Keys.Select(snapshot.PlaceOf).Where(path => path != null).ToArray();
            finding.Details["sid"] = sid;
            finding.Details["keys"] = profile.Keys.Select(key => key.Name).ToList();
            finding.Evidence = string.Join(" ", profile.Keys.Select(key =>
                Text.Format("The key {0} of HTCondor's account {1} names {2}.", key.Name, account, key.Folder ?? "no folder")));
            return Guarded(finding, () => Registered(finding, profile, account));
        }

        Finding Keyless(Finding finding, string path, string account)
        {
            var folder = snapshot.Inspect(path);
            if (folder == null || !folder.Facts.IsFolder) return null;
            ((Profile)finding.Thing).Folders.Add(folder);
            finding.Id = Text.StableId(Kind, path.ToUpperInvariant(), folder.Identity);
            finding.Evidence = "No key in the registry's ProfileList names this folder.";
            if (folder.Facts.IsLink) return IsALink(finding, folder);
            if (Names.LooksRenamed(Paths.Name(path), snapshot.Machine.Name))
                return finding.Judged("kept", "renamed_by_hand", "Its suffix is one that people give to what they want to keep.");
            string slotSid = folder.Trustees.FirstOrDefault(sid => snapshot.SlotAccount(sid) != null);
            var contents = Measure(finding, folder);
            var judged = account == SlotNames.Temporary ? Temporary(finding, folder, contents, slotSid != null) : Named(finding, folder, slotSid);
            if (!judged.IsLeak) return judged;
            if (judged.Owner == null && slotSid != null) SetOwner(judged, snapshot.SlotAccount(slotSid));
            var locked = snapshot.HiveLock(folder);
            if (locked == null) return judged;
            string holder = leaked.Keys.FirstOrDefault(sid => Paths.Same(snapshot.Accounts.NameOf(sid), judged.Owner ?? ""));
            // A loaded hive outlasts the processes, and is unloaded only along with its key.
            if (holder == null || (snapshot.IsLoaded(holder) && snapshot.List.Of(holder).Count == 0)) return InUse(judged, locked);
            judged.HeldBy = leaked[holder];
            return judged;
        }

        /// An administrator who looks into a leaked folder gets an ACL entry beside the slot's, so that alone spares nothing.
        Finding Named(Finding finding, Folder folder, string slotSid)
        {
            var others = folder.Trustees.Where(sid => Accounts.IsPrincipal(sid) && !Paths.Same(sid, snapshot.Machine.OwnSid)).ToList();
            if (slotSid == null && others.Count > 0 && !others.Any(snapshot.Accounts.IsDeleted))
                return finding.Judged("kept", "other_account", "Its ACL names " + NameOrSid(others[0]) + ", and no account of HTCondor's.");
            return finding.Judged("leak", "folder_without_key", "It is named after HTCondor's account " + finding.Owner + ", and no job will be given it again.");
        }

        /// Anybody whose profile fails to load gets a TEMP folder, and people keep work in them.
        Finding Temporary(Finding finding, Folder folder, Contents contents, bool namesSlot)
        {
            string person = folder.Trustees.Concat(new[] { folder.Owner }).FirstOrDefault(sid => Accounts.IsPrincipal(sid) && snapshot.SlotAccount(sid) == null);
            if (namesSlot && person == null)
                return finding.Judged("leak", "temp_of_slot", "It is a temporary profile of an account of HTCondor's, and its ACL names nobody else.");
            if (contents.Files == 0 && Paths.Name(folder.Path).StartsWith(SlotNames.Temporary, StringComparison.Ordinal))
            {
                folder.MustBeEmpty = true;
                return finding.Judged("leak", "empty_temp", "It is a temporary profile without a single file.");
            }
            string whose = person == null ? "nothing shows whose it is" : "its ACL names " + NameOrSid(person);
            return finding.Judged("kept", "unproved_temp", Text.Format("{0} holds {1}, and {2}.", folder.Path, Text.Counted(contents.Files, "file"), whose));
        }

        Finding Registered(Finding finding, Profile profile, string account)
        {
            bool hasBackup = profile.Keys.Any(ProfileList.IsBackup);
            var starter = snapshot.Processes.StarterThatMayUse(profile.Sid, account);
            var user = snapshot.Processes.Of(profile.Sid).FirstOrDefault();
            bool isLoaded = snapshot.IsLoaded(profile.Sid);
            if ((user != null || isLoaded) && starter != null && !hasBackup) return null;
            if (user != null && !leaked.ContainsKey(profile.Sid))
                return finding.Judged("kept", "in_use", Text.Format("{0} (pid {1}) runs under that account.", user.Name, user.Pid));
            if (user != null) finding.HeldBy = leaked[profile.Sid];
            var refusal = profile.Keys.Select(key => AddFolder(finding, profile, key)).FirstOrDefault(one => one != null);
            if (refusal != null) return refusal;
            finding.Id = Text.StableId(finding.Id, profile.Folders.Select(folder => folder.Identity));
            // From here on the folders are opened, which would get in the way of a starter that loads one.
            starter = starter ?? (profile.Folders.Count > 0 || isLoaded ? snapshot.Processes.Starters.FirstOrDefault() : null);
            if (starter != null)
                return finding.Judged("kept", "starter_running", "A starter runs (pid " + starter.Pid + "), and a job may load the profile at any moment.");
            if (snapshot.Processes.Unowned.Count > 0)
                return finding.Judged("unknown", "no_answer", "The owner of pid " + snapshot.Processes.Unowned[0].Pid + " cannot be read, so it may be in use.");
            var used = profile.Keys.Select(key => key.Used ?? (profile.Folders.Count == 0 ? key.Written : DateTime.MinValue)).Max();
            finding.AgeSeconds = Finding.AgeOf(used);
            refusal = profile.Folders.Select(folder => Examine(finding, folder, isLoaded)).FirstOrDefault(one => one != null);
            if (refusal != null) return refusal;
            if (isLoaded && user == null)
                return finding.Judged("leak", "hive_left_loaded", "Its hive is loaded, as a killed starter leaves it, but no process has its SID and no starter runs.");
            string idle = user == null ? "Its hive is not loaded, and no process has its SID." : "Only lost processes keep it in use.";
            if (hasBackup) return finding.Judged("leak", "backup_key", "Windows sets a key aside as .bak when its profile fails to load. " + idle);
            if (profile.Folders.Count > 0) return finding.Judged("leak", "idle_profile", idle + " No starter runs.");
            return finding.Judged("leak", "key_without_folder", "The folder is missing, so the account's next job would get a TEMP folder. " + idle);
        }

        /// Notes the key's folder, or says why the key must be left alone.
        Finding AddFolder(Finding finding, Profile profile, ProfileKey key)
        {
            if (key.Folder == null) return null;
            string path = snapshot.PlaceOf(key);
            if (path == null || Names.AccountOf(Paths.Name(path)) == null || Names.LooksRenamed(Paths.Name(path), snapshot.Machine.Name))
                return finding.Judged("kept", "unexpected_folder", "Windows would not have given it that folder in " + snapshot.Root + ".");
            var folder = snapshot.Inspect(path);
            if (folder == null || profile.Folders.Any(one => Paths.Same(one.Path, path))) return null;
            var other = snapshot.List.Naming(path).FirstOrDefault(one => snapshot.SlotAccount(ProfileList.SidOf(one)) == null);
            if (other != null)
                return finding.Judged("kept", "other_account", "The key " + other.Name + ", which is not proved to be HTCondor's, names that folder too.");
            if (folder.Facts.IsLink || !folder.Facts.IsFolder) return IsALink(finding, folder);
            profile.Folders.Add(folder);
            return null;
        }

        /// Measures a registered folder. Null if nothing speaks against removing it.
        Finding Examine(Finding finding, Folder folder, bool isLoaded)
        {
            var locked = finding.HeldBy == null && !isLoaded ? snapshot.HiveLock(folder) : null;
            if (locked != null) return InUse(finding, locked);
            var contents = Measure(finding, folder);
            // The key may be older than the folder, which another account has been given since.
            var judged = Names.IsSlotFolder(Paths.Name(folder.Path))
                ? Named(finding, folder, folder.Trustees.FirstOrDefault(sid => snapshot.SlotAccount(sid) != null))
                : Temporary(finding, folder, contents, true);
            return judged.IsLeak ? null : judged;
        }

        Contents Measure(Finding finding, Folder folder)
        {
            var contents = Trees.Measure(snapshot.Machine.Files, folder.Path, folder.Facts.Changed);
            finding.AgeSeconds = Math.Min(finding.AgeSeconds ?? long.MaxValue, Finding.AgeOf(contents.Changed));
            finding.DiskBytes += contents.Bytes;
            finding.Details["files"] = (long)finding.Details["files"] + contents.Files;
            return contents;
        }

        Finding InUse(Finding finding, HostError locked)
        {
            var holders = snapshot.HoldersOf(locked.Path);
            finding.Details["win32_error"] = locked.Code;
            finding.Details["holders"] = holders;
            return finding.Judged("kept", "in_use", "But its hive is held. " + Refusal(locked, holders));
        }

        public static string Refusal(HostError error, List<string> holders)
        {
            return error.Message + "." + (holders.Count > 0 ? " It is held by " + string.Join(", ", holders) + "." : "");
        }

        static Finding IsALink(Finding finding, Folder folder)
        {
            return finding.Judged("kept", "is_link", folder.Path + " is a link or a file, and Windows makes neither.");
        }

        string NameOrSid(string sid)
        {
            return snapshot.Accounts.NameOf(sid) ?? sid;
        }

        static Finding About(string subject, string account, Profile profile)
        {
            var finding = new Finding { Id = Text.StableId(Kind, subject.ToUpperInvariant()), Kind = Kind, Subject = subject, Thing = profile };
            finding.Job = profile.Sid ?? subject; // a job leaves at most one
            finding.Prevention = Prevention;
            finding.Details["files"] = 0L;
            if (account != null) SetOwner(finding, account);
            return finding;
        }

        static void SetOwner(Finding finding, string account)
        {
            finding.Owner = account;
            finding.Slots = new[] { SlotNames.SlotOfAccount(account) };
        }

        /// One folder that cannot be read stops no other.
        static Finding Guarded(Finding finding, Func<Finding> judge)
        {
            try { return judge(); }
            catch (PoolkeeperError error) { return finding.Judged("unknown", "no_answer", "Not checked: " + error.Message + "."); }
        }
    }
}
