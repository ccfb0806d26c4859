// The one file that the collection owns in LOCAL_CONFIG_DIR: trying a text, applying it, and rolling it back.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Text;
using System.Text.RegularExpressions;

namespace Poolkeeper
{
    public class ConfigFile
    {
        const double SettlingSeconds = 2; // a daemon may take a value and end on its first use
        // Without keep_defaults, a line that sets a knob to its default has no place.
        static readonly string[] Traced = { "-dump", "-expand", "-verbose", "-info", "-stats:keep_defaults" };
        readonly IMachine machine;
        readonly Installation condor;
        readonly List<string> folders, knobs;
        readonly string path;
        readonly byte[] old; // null if there is no file

        /// `asked` are knobs to ask the daemons about, beside those of the old file.
        public ConfigFile(IMachine machine, Installation condor, string name, List<string> asked)
        {
            this.machine = machine;
            this.condor = condor;
            if (!Regex.IsMatch(name ?? "", @"^\w[\w.-]*\z")) throw Options.Refuse("name", name, "a file's name without its folder");
            folders = condor.ConfigOf("MASTER").Words("LOCAL_CONFIG_DIR").Select(Paths.Normal).ToList();
            var paths = folders.Where(Exists).Select(folder => Paths.Join(folder, name)).ToList();
            if (paths.Count == 0) throw new PoolkeeperError("LOCAL_CONFIG_DIR names no folder that exists, to hold the file.");
            path = paths.LastOrDefault(Exists) ?? paths.Last();
            old = Exists(path) ? Read(path) : null;
            knobs = asked.Concat(new Config(OldText).Matching(".*")).Select(knob => knob.ToUpperInvariant()).Distinct().ToList();
        }

        string OldText { get { return old == null ? "" : Encoding.UTF8.GetString(old); } }

        /// How each daemon would see the configuration with this text in our file. HTCondor's own reader works it out.
        public Map Try(string text)
        {
            var result = new Map { { "installed", true }, { "path", path }, { "exists", old != null }, { "text", OldText }, { "fingerprint", Fingerprint() } };
            string scratch = Paths.Join(machine.TempFolder, "poolkeeper-" + Guid.NewGuid().ToString("N"));
            machine.MakePrivateFolder(scratch);
            scratch = machine.Files.Resolve(scratch);
            try { result["views"] = Views(scratch, text); }
            finally { Remove(scratch); }
            var live = new Map();
            foreach (var daemon in Daemons.Running(machine, condor)) live[daemon.Name] = Daemons.Ask(condor, daemon.Address, knobs, "-verbose", "-expand").Dump;
            result["live"] = live;
            return result;
        }

        /// `fingerprint` is that of the trial: a reconfig would also activate whatever somebody has edited since.
        public Map Apply(string text, string fingerprint, Options journalled, Options run)
        {
            var state = new HostState(machine, run);
            using (state.TakeLock("configure.lock", condor.Timeout))
            {
                if (Fingerprint() != fingerprint) throw new PoolkeeperError("Nothing was changed. A configuration file was edited while the change was being checked.");
                var daemons = Daemons.Running(machine, condor);
                var entry = journalled.AsMap();
                entry["path"] = path;
                state.Journal("configuring", entry);
                string trouble = Activate(text == "" ? null : Encoding.UTF8.GetBytes(text), daemons);
                if (trouble == null)
                {
                    state.Journal("configured", new Map { { "path", path } });
                    return new Map { { "changed", true } };
                }
                string why = trouble + ". " + RollBack(daemons);
                state.Journal("configure_failed", new Map { { "path", path }, { "why", why } });
                return new Map { { "changed", true }, { "failed", true }, { "msg", Text.Printable(why) } };
            }
        }

        string RollBack(List<Daemon> earlier)
        {
            string trouble = Trouble(() => Put(old));
            if (trouble != null) return "The host needs attention: " + path + " could not be rolled back. " + trouble + ".";
            trouble = Await(() =>
            {
                var now = Daemons.Running(machine, condor);
                return Reconfigure(now)
                    ?? earlier.Select(one => one.Name).Except(now.Select(one => one.Name)).Select(name => name + " is not running").FirstOrDefault();
            });
            return path + " is rolled back. " + (trouble == null ? "All daemons run with the old values." : "The host needs attention: " + trouble + ".");
        }

        /// What went wrong, or null.
        string Activate(byte[] bytes, List<Daemon> daemons)
        {
            string trouble = Trouble(() => Put(bytes)) ?? Reconfigure(daemons);
            if (trouble != null || daemons.Count == 0) return trouble;
            Sweep.Pause(SettlingSeconds);
            return Await(() => NotApplied(daemons));
        }

        string Reconfigure(List<Daemon> daemons)
        {
            if (daemons.Count == 0) return null;
            return Trouble(() => condor.Run("condor_reconfig", "-addr", daemons[0].Address)) ?? Await(() => NotApplied(daemons));
        }

        string NotApplied(List<Daemon> daemons)
        {
            return daemons.Select(daemon => new { daemon.Name, Knob = Daemons.Stale(condor, daemon, knobs) }).Where(one => one.Knob != null)
                .Select(one => one.Name + " does not hold the file's value of " + one.Knob + "; may this account send the master commands?").FirstOrDefault();
        }

        /// Until there is no trouble, or the time is up. Gives the last trouble.
        string Await(Func<string> trouble)
        {
            for (var waited = Stopwatch.StartNew(); ; Sweep.Pause(0.5))
            {
                string last = null;
                last = Trouble(() => last = trouble()) ?? last;
                if (last == null || waited.Elapsed.TotalSeconds > condor.Timeout) return last;
            }
        }

        static string Trouble(Action work)
        {
            string trouble = Sweep.TroubleIn(work);
            return trouble == null ? null : trouble.TrimEnd('.');
        }

        Map Views(string scratch, string text)
        {
            string real = Paths.Parent(path), copy = Paths.Join(scratch, "config"), main = condor.ConfigFiles().First();
            machine.MakePrivateFolder(copy);
            foreach (string file in FilesIn(real).Where(one => !Paths.Same(one, path))) machine.Files.Write(Paths.Join(copy, Paths.Name(file)), Read(file));
            machine.Files.Write(Paths.Join(copy, Paths.Name(path)), Encoding.UTF8.GetBytes(text));
            string trial = Paths.Join(scratch, "condor_config"), listed = string.Join(", ", folders.Select(folder => folder == real ? copy : folder));
            machine.Files.Write(trial, Encoding.UTF8.GetBytes(Text.Format("CONFIG_ROOT = {0}\ninclude : {1}\nLOCAL_CONFIG_DIR = {2}\n", Paths.Parent(main), main, listed)));
            Func<string, string> view = subsystem =>
            {
                var environment = new Dictionary<string, string> { { "CONDOR_CONFIG", trial } };
                try { return condor.RunWith(environment, "condor_config_val", new[] { "-subsystem", subsystem }.Concat(Traced).ToArray()).Replace(copy, real); }
                catch (PoolkeeperError error) { throw new PoolkeeperError(error.Message.Replace(copy, real)); }
            };
            var views = new Map { { "MASTER", view("MASTER") } };
            var daemons = new Config((string)views["MASTER"]).Words("DAEMON_LIST").Select(name => name.ToUpperInvariant()).ToList();
            if (daemons.Contains("STARTD")) daemons.Add("STARTER");
            if (daemons.Contains("SCHEDD")) daemons.Add("SHADOW");
            foreach (string name in daemons.Where(one => !views.ContainsKey(one))) views[name] = view(name);
            return views;
        }

        string Fingerprint()
        {
            var files = condor.ConfigFiles().Concat(FilesIn(Paths.Parent(path))).Distinct(Paths.Comparer).Where(Exists).OrderBy(file => file, Paths.Comparer);
            return Text.StableId(files.Select(file => new[] { file, Convert.ToBase64String(Read(file)) }));
        }

        IEnumerable<string> FilesIn(string folder)
        {
            return Trees.Children(machine.Files, machine.Files.Resolve(folder)).Where(file => !file.IsFolder && file.Name[0] != '.')
                .Select(file => Paths.Join(folder, file.Name));
        }

        bool Exists(string file) { return machine.Files.Resolve(file) != null; }

        byte[] Read(string file)
        {
            using (var stream = machine.Files.Read(file))
            using (var bytes = new MemoryStream())
            {
                stream.CopyTo(bytes);
                return bytes.ToArray();
            }
        }

        void Put(byte[] bytes)
        {
            if (bytes != null) machine.Files.Write(path, bytes);
            else if (Exists(path)) using (var file = machine.Files.Open(path, Purpose.RemoveFile)) file.Delete();
        }

        void Remove(string scratch)
        {
            using (var top = Trees.OpenHere(machine.Files, scratch, Purpose.RemoveFolder)) Trees.Remove(machine.Files, top, scratch, false);
        }
    }
}
