// What is known about the profiles at one moment. Each part is read when it is first needed.
using System;
using System.Collections.Generic;
using System.Linq;

namespace Poolkeeper
{
    public class Folder
    {
        public string Path, Identity, Owner;
        public FileFacts Facts;
        public List<string> Trustees;
        public bool MustBeEmpty; // its only proof is that it holds no file
    }

    /// The registry's list of profiles.
    public class ProfileList
    {
        public readonly List<ProfileKey> Keys;
        readonly ILookup<string, ProfileKey> byFolder, bySid;

        /// `resolve` works out links and short names.
        public ProfileList(List<ProfileKey> keys, Func<string, string> resolve)
        {
            Keys = keys;
            bySid = keys.ToLookup(SidOf, Paths.Comparer);
            byFolder = keys.Where(key => key.Folder != null)
                .SelectMany(key => Readings(Paths.Normal(key.Folder), resolve).Select(path => new { path, key }))
                .ToLookup(one => one.path, one => one.key, Paths.Comparer);
        }

        public static bool IsBackup(ProfileKey key)
        {
            return key.Name.EndsWith(".bak", StringComparison.OrdinalIgnoreCase);
        }

        /// A key that a person has renamed in another way gives no SID, and so is never HTCondor's.
        public static string SidOf(ProfileKey key)
        {
            return (IsBackup(key) ? key.Name.Substring(0, key.Name.Length - 4) : key.Name).ToUpperInvariant();
        }

        public IEnumerable<string> Sids { get { return bySid.Select(keys => keys.Key); } }
        public List<ProfileKey> Of(string sid) { return bySid[sid].OrderBy(key => key.Name, Paths.Comparer).ToList(); }

        /// The keys that name a folder, or something inside it, however they spell it.
        public List<ProfileKey> Naming(string path) { return byFolder[path].Distinct().ToList(); }

        static IEnumerable<string> Readings(string path, Func<string, string> resolve)
        {
            var above = Paths.Upwards(path).ToList();
            return above.Concat(above.Select(resolve).Where(real => real != null).SelectMany(Paths.Upwards));
        }
    }

    public class ProfileSnapshot
    {
        const int MostRegistered = 500; // Restart Manager writes each name to the registry
        public readonly IMachine Machine;
        public readonly string Root;
        readonly Installation condor;
        readonly Dictionary<string, string> resolved = new Dictionary<string, string>(Paths.Comparer);
        ProfileList list;
        Accounts accounts;
        ProcessTable processes;
        List<string> hives;

        public ProfileSnapshot(IMachine machine, Installation condor)
        {
            Machine = machine;
            this.condor = condor;
            string named = machine.ProfilesFolder();
            Root = Resolve(Paths.Normal(named));
            if (Root == null) throw new PoolkeeperError("the profiles folder " + named + " is not on a drive of this host");
        }

        public ProfileList List { get { return list ?? (list = new ProfileList(Machine.ProfileKeys(), Resolve)); } }
        public ProcessTable Processes { get { return processes ?? (processes = new ProcessTable(Machine, condor, Accounts)); } }

        /// Read after the keys, so that a key's account is never missing merely because it is new.
        public Accounts Accounts
        {
            get
            {
                list = List;
                return accounts ?? (accounts = new Accounts(Machine, condor));
            }
        }

        public void ForgetKeys() { list = null; }

        public void ForgetAll()
        {
            list = null;
            accounts = null;
            processes = null;
            hives = null;
        }

        /// The name of HTCondor's account with this SID, or null if it is not proved to be one. A deleted account, as
        /// each condor-run-<pid> soon is, is known by the folder that Windows named after it.
        public string SlotAccount(string sid)
        {
            if (Accounts.IsGenerated(sid)) return Accounts.NameOf(sid);
            if (!Accounts.IsDeleted(sid)) return null;
            var named = List.Of(sid).Select(key => PlaceOf(key) == null ? null : Accounts.Names.AccountOf(Paths.Name(PlaceOf(key)))).ToList();
            return named.Contains(null) ? null : named.FirstOrDefault(name => name != SlotNames.Temporary);
        }

        /// The direct child of the root that a key names, or null.
        public string PlaceOf(ProfileKey key)
        {
            string path = Paths.Normal(key.Folder ?? "");
            return Paths.Same(Resolve(Paths.Parent(path)), Root) ? Paths.Join(Root, Paths.Name(path)) : null;
        }

        /// Null if there is nothing of that name.
        public Folder Inspect(string path)
        {
            try
            {
                using (var entry = Machine.Files.Open(path, Purpose.Inspect))
                {
                    var facts = entry.Facts;
                    facts.IsLink |= !Paths.Same(entry.FinalPath, path);
                    return new Folder { Path = path, Facts = facts, Identity = entry.Identity, Trustees = entry.Trustees(), Owner = entry.Owner() };
                }
            }
            catch (HostError error)
            {
                if (error.IsMissing) return null;
                throw;
            }
        }

        public bool IsLoaded(string sid) { return HivesOf(sid).Count > 0; }

        public List<string> HivesOf(string sid)
        {
            hives = hives ?? Machine.LoadedHives();
            return new[] { sid, sid + "_Classes" }.Where(name => hives.Contains(name, Paths.Comparer)).ToList();
        }

        /// Null if nothing holds the folder's hive file.
        public HostError HiveLock(Folder folder)
        {
            try { Machine.Files.Open(Paths.Join(folder.Path, "NTUSER.DAT"), Purpose.Probe).Dispose(); }
            catch (HostError error)
            {
                if (error.IsLock) return error;
                if (!error.IsMissing) throw;
            }
            return null;
        }

        /// Where Windows tells. A hint, so nothing that goes wrong here may cost the finding.
        public List<string> HoldersOf(string path)
        {
            try
            {
                var pids = Machine.Files.Holders(Trees.FilesAt(Machine.Files, path).Take(MostRegistered).ToList());
                var names = Machine.Processes.List().ToDictionary(process => process.Pid, process => process.Name);
                return pids.Where(names.ContainsKey).Select(pid => Text.Format("{0} (pid {1})", names[pid], pid)).ToList();
            }
            catch (Exception) { return new List<string>(); }
        }

        /// Never over the network, where it could hang.
        string Resolve(string path)
        {
            if (!resolved.ContainsKey(path)) resolved[path] = Paths.IsOnDrive(path) ? Machine.Files.Resolve(path) : null;
            return resolved[path];
        }
    }
}
