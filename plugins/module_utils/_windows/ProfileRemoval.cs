// One attempt at removing one proved profile. The keys go first: with a key but no folder, each job gets a TEMP folder.
using System.Collections.Generic;
using System.Linq;

namespace Poolkeeper
{
    public class ProfileRemoval
    {
        const int NotEmpty = 145;
        readonly ProfileSnapshot snapshot;
        readonly Finding leak;
        Profile profile;
        string note = "";

        public ProfileRemoval(ProfileSnapshot snapshot, Finding leak)
        {
            this.snapshot = snapshot;
            this.leak = leak;
            profile = (Profile)leak.Thing;
        }

        public bool HasBegun { get; private set; }

        public bool IsGone
        {
            get { return KeysLeft().Count == 0 && profile.Folders.All(folder => snapshot.Inspect(folder.Path) == null); }
        }

        /// `current` is the profile as the last look saw it.
        public Finding Run(Profile current)
        {
            profile = current;
            if (profile.Sid == null) return Finish();
            var refusal = snapshot.IsLoaded(profile.Sid) ? UnloadHives() : null;
            if (refusal != null) return refusal;
            try
            {
                foreach (var folder in profile.Folders)
                {
                    using (var top = Trees.Hold(snapshot.Machine.Files, folder.Path, folder.Identity))
                    {
                        if (top == null) return leak.Changed();
                        Trees.RequireUnlocked(snapshot.Machine.Files, top, folder.Path);
                    }
                }
            }
            catch (HostError error) { return Failed(error); }
            if (!IsStillIdle(profile.Folders.Count > 0) || snapshot.IsLoaded(profile.Sid)) return leak.Changed();
            return RemoveKeys() ?? Finish();
        }

        /// Removes the folders that no key names any more, and confirms.
        public Finding Finish()
        {
            try
            {
                foreach (var folder in profile.Folders.Where(one => snapshot.Inspect(one.Path) != null))
                {
                    if (!RemoveFolder(folder) && profile.Sid == null) return leak.Changed();
                }
            }
            catch (HostError error) { return Failed(error); }
            return leak.Ended("cleared", "removed", note.Trim());
        }

        /// Walking a large profile takes time, in which a job may have come.
        bool IsStillIdle(bool mindsAnyStarter)
        {
            snapshot.ForgetAll();
            return !(mindsAnyStarter && snapshot.Processes.Starters.Count > 0) && snapshot.Processes.Of(profile.Sid).Count == 0
                && Describe(snapshot.List.Of(profile.Sid)).SequenceEqual(Describe(profile.Keys));
        }

        /// Only the starter that loaded a hive unloads it. Null once none is left. Nothing is forced.
        Finding UnloadHives()
        {
            bool isSame = profile.Folders.All(folder => (snapshot.Inspect(folder.Path) ?? new Folder()).Identity == folder.Identity);
            if (!isSame || !IsStillIdle(true)) return leak.Changed();
            foreach (string hive in snapshot.HivesOf(profile.Sid))
            {
                int code = snapshot.Machine.UnloadHive(hive);
                snapshot.ForgetAll();
                if (snapshot.HivesOf(profile.Sid).Contains(hive))
                {
                    leak.Details["win32_error"] = code;
                    return leak.Ended("failed", "hive_remains", Text.Format(@"Windows does not unload HKEY_USERS\{0} (Win32 error {1}).", hive, code));
                }
                HasBegun = true;
                leak.Details["hive_unloaded"] = true;
            }
            return null;
        }

        /// Null once they are gone, whatever Windows said.
        Finding RemoveKeys()
        {
            HasBegun = true;
            int code = 0;
            foreach (var key in profile.Keys.OrderByDescending(ProfileList.IsBackup))
            {
                if (MayUseDeleteProfile(key)) code = snapshot.Machine.DeleteProfile(profile.Sid);
                else snapshot.Machine.DeleteProfileKey(key.Name);
            }
            if (code != 0) note = "DeleteProfile gave Win32 error " + code + ".";
            var left = KeysLeft();
            if (left.Count == 0) return null;
            leak.Details["win32_error"] = code;
            return leak.Ended("failed", "key_remains", (note + " The key " + left[0].Name + " is still there, so its folder was left alone.").Trim());
        }

        /// DeleteProfile takes the whole folder along, unseen. So it is not for one that another key names, or that
        /// may go only while it is empty.
        bool MayUseDeleteProfile(ProfileKey key)
        {
            var folder = profile.Folders.FirstOrDefault(one => Paths.Same(one.Path, snapshot.PlaceOf(key)));
            return !ProfileList.IsBackup(key) && folder != null && !folder.MustBeEmpty && snapshot.List.Naming(folder.Path).All(one => ProfileList.SidOf(one) == profile.Sid);
        }

        /// False if it is not the folder that was judged, or if a key names it.
        bool RemoveFolder(Folder folder)
        {
            var files = snapshot.Machine.Files;
            if (profile.Sid != null && IsNamed(folder)) return false; // another slot's, which a handle of ours could disturb
            using (var top = Trees.Hold(files, folder.Path, folder.Identity))
            {
                if (top == null) return false;
                Trees.RequireUnlocked(files, top, folder.Path);
                if (IsNamed(folder)) return false;
                HasBegun = true;
                Trees.Remove(files, top, folder.Path, folder.MustBeEmpty);
            }
            var left = snapshot.Inspect(folder.Path);
            if (left != null && left.Identity == folder.Identity) throw new HostError(NotEmpty, folder.Path, "It is still there");
            return true;
        }

        bool IsNamed(Folder folder)
        {
            snapshot.ForgetKeys();
            return snapshot.List.Naming(folder.Path).Count > 0;
        }

        List<ProfileKey> KeysLeft()
        {
            snapshot.ForgetKeys();
            return profile.Sid == null ? new List<ProfileKey>() : snapshot.List.Of(profile.Sid);
        }

        static IEnumerable<string> Describe(List<ProfileKey> keys)
        {
            return keys.Select(key => key.Name + " " + key.Folder);
        }

        Finding Failed(HostError error)
        {
            var holders = snapshot.HoldersOf(error.Path);
            var failed = leak.Ended("failed", error.IsLock ? "locked" : "not_removed", (note + " " + ProfileJudge.Refusal(error, holders)).Trim());
            failed.Details = new Map { { "win32_error", error.Code }, { "left", error.Path }, { "holders", holders } };
            foreach (var detail in leak.Details.Where(one => !failed.Details.ContainsKey(one.Key))) failed.Details.Add(detail.Key, detail.Value);
            return failed;
        }
    }
}
