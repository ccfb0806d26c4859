// Sandboxes whose starter is gone. On Windows they are only listed, for a person to remove.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;

namespace Poolkeeper
{
    public class ExecuteDirs : ICleaner
    {
        public const string Kind = "execute_dir";
        readonly IMachine machine;
        readonly Installation condor;

        public ExecuteDirs(IMachine machine, Installation condor)
        {
            this.machine = machine;
            this.condor = condor;
        }

        public Look Observe(IDictionary<string, string> leaked)
        {
            var config = condor.ConfigOf("STARTD");
            var look = new Look();
            var sandboxes = new Dictionary<string, FileFacts>(Paths.Comparer);
            foreach (string named in config.Matching(@"(SLOT[0-9]+_)?EXECUTE").Select(knob => Paths.Normal(config[knob])).Distinct(Paths.Comparer))
            {
                Guarded(look, named, () =>
                {
                    string root = machine.Files.Resolve(named) ?? named;
                    foreach (var child in Trees.Children(machine.Files, root).Where(one => one.IsFolder && !one.IsLink))
                        if (Regex.IsMatch(child.Name, @"^dir_[0-9]{1,9}\z")) sandboxes[Paths.Join(root, child.Name)] = child;
                });
            }
            var starters = new ProcessTable(machine, condor, new Accounts(machine, condor)).Starters; // the things first, their owners second
            look.LiveJobs = starters.Count;
            foreach (var sandbox in sandboxes)
            {
                var one = sandbox;
                if (starters.Any(starter => one.Value.Name == "dir_" + starter.Pid)) look.Healthy++;
                else Guarded(look, one.Key, () => look.Findings.Add(Leftover(one.Key, one.Value)));
            }
            return look;
        }

        public IEnumerable<Finding> Clear(List<Finding> leaks) { return leaks; }
        public IEnumerable<Finding> FinalAdvice(List<Finding> findings) { return new Finding[0]; }

        Finding Leftover(string path, FileFacts facts)
        {
            var contents = Trees.Measure(machine.Files, path, facts.Changed);
            var finding = new Finding { Kind = Kind, Subject = path, AgeSeconds = Finding.AgeOf(contents.Changed), DiskBytes = contents.Bytes };
            using (var entry = machine.Files.Open(path, Purpose.Inspect)) finding.Id = Text.StableId(Kind, path.ToUpperInvariant(), entry.Identity);
            finding.Paths = new[] { path };
            finding.Details["files"] = contents.Files;
            return finding.Judged("advice", "left_on_windows", Text.Format(
                "No starter has the pid {0}. Execute directories are not cleared on Windows: end the lost processes, then remove it.",
                facts.Name.Substring("dir_".Length)));
        }

        void Guarded(Look look, string path, Action examine)
        {
            try { examine(); }
            catch (HostError error)
            {
                bool wasRemoved = error.IsMissing && Paths.Name(path).StartsWith("dir_", StringComparison.Ordinal);
                if (!wasRemoved) look.Findings.Add(Finding.Unchecked(Kind, machine.Name, path, "no_answer", error.Message));
            }
        }
    }
}
