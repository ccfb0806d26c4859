// Raw facts for the controller, which judges them with the same code as a Linux host's.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;

namespace Poolkeeper
{
    public class Observations
    {
        const int MostLines = 2000, LineLength = 1000, MostSources = 50;
        const double SampleSeconds = 2;
        readonly IMachine machine;
        readonly Installation condor;

        public Observations(IMachine machine, Installation condor)
        {
            this.machine = machine;
            this.condor = condor;
        }

        /// For each recent log, the last lines that hold one of the `needles`. Before each goes the line that names its job (`marks`).
        public Map LogLines(Options asked)
        {
            var config = condor.ConfigOf("STARTD");
            double window = asked.Duration("since");
            var since = window > 0 ? DateTime.UtcNow.AddSeconds(-window) : DateTime.MinValue;
            var logs = new List<Map>();
            foreach (string daemon in new[] { "MASTER", "STARTD", "STARTER" })
            {
                string log = Paths.Normal(config[daemon + "." + daemon + "_LOG"] != "" ? config[daemon + "." + daemon + "_LOG"] : config[daemon + "_LOG"]);
                string folder = machine.Files.Resolve(Paths.Parent(log));
                if (folder == null) logs.Add(new Map { { "path", daemon + "_LOG" }, { "trouble", "there is no folder for the log '" + log + "'" } });
                else logs.AddRange(Trees.Children(machine.Files, folder).Where(file => IsCopyOf(Paths.Name(log), file))
                    .Select(file => Paths.Join(folder, file.Name)).Where(path => Written(path) >= since).Select(path => Read(path, asked)));
            }
            return new Map { { "now", Text.Format("{0:yyyyMMddHHmmss}", DateTime.Now) }, { "logs", logs } };
        }

        /// The slot ads, where the policy is more than constants; and, where a job is or was suspended, who uses the CPUs.
        public Map Load(Options asked)
        {
            var config = condor.ConfigOf("STARTD");
            bool isConstant = config.Matching(asked.Word("knobs")).All(knob => Regex.IsMatch(config[knob], @"(?i)^(true|false)\z"));
            var load = new Map { { "is_constant", isConstant } };
            if (isConstant) return load;
            return Attempt(load, () =>
            {
                string slots = condor.Run("condor_status", "-direct", condor.AddressOf("STARTD"), "-json");
                load["slots"] = slots;
                if (Regex.IsMatch(slots, @"""Activity"":\s*""Suspended""|""TotalJobSuspendTime"":\s*[1-9]")) load["sources"] = Sources();
            });
        }

        /// What HTCondor tracks as a job's is left out: a starter's descendants, and all of its own accounts that are in use.
        List<Map> Sources()
        {
            var before = machine.Processes.List().ToDictionary(process => process.Pid);
            var elapsed = Stopwatch.StartNew();
            Sweep.Pause(SampleSeconds);
            var judge = new OrphanJudge(machine, condor);
            double seconds = elapsed.Elapsed.TotalSeconds;
            var lost = judge.Findings().Where(finding => finding.IsSuspect).ToList();
            var sources = new List<Map>();
            foreach (var process in judge.Table.All.Where(one => before.ContainsKey(one.Pid) && before[one.Pid].Started == one.Started))
            {
                var finding = lost.FirstOrDefault(one => OrphanCleaner.Members(one).Contains(process));
                bool isTracked = judge.Accounts.IsGenerated(process.Sid) || judge.Table.IsUnderStarter(process);
                double load = (process.CpuSeconds - before[process.Pid].CpuSeconds) / seconds;
                if (load < 0.01 || (isTracked && finding == null) || process.Pid == Process.GetCurrentProcess().Id) continue;
                sources.Add(new Map
                {
                    { "origin", finding != null ? "orphans" : judge.HasEscaped(process) ? "escaped_children" : "other_work" },
                    { "load", load }, { "pid", process.Pid }, { "owner", judge.Accounts.NameOf(process.Sid) ?? process.Sid ?? "" },
                    { "command", process.Name }, // an unrelated command line may hold a password
                    { "finding", finding == null ? null : finding.Id },
                });
            }
            return sources.OrderByDescending(source => (double)source["load"]).Take(MostSources).ToList();
        }

        static bool IsCopyOf(string log, FileFacts file)
        {
            return !file.IsFolder && Regex.IsMatch(file.Name, "^" + Regex.Escape(log) + @"([.-].*)?(?<!\.lock)\z", RegexOptions.IgnoreCase);
        }

        /// From the file itself: a folder's listing lags behind a file that is open.
        DateTime Written(string path)
        {
            try { using (var entry = machine.Files.Open(path, Purpose.Inspect)) return entry.Facts.Changed; }
            catch (HostError error) { return error.IsMissing ? DateTime.MinValue : DateTime.MaxValue; }
        }

        Map Read(string path, Options asked)
        {
            var needles = asked.Items("needles").Select(one => one.ToString()).ToList();
            var marks = asked.Items("marks").Select(one => one.ToString()).ToList();
            var lines = new Queue<string>();
            var log = new Map { { "path", path } };
            return Attempt(log, () =>
            {
                using (var reader = new StreamReader(machine.Files.Read(path)))
                {
                    string mark = null;
                    for (string line; (line = reader.ReadLine()) != null; )
                    {
                        string text = Text.Shortened(line.Substring(line.TrimEnd('\0').LastIndexOf('\0') + 1), LineLength); // a crash leaves zeros
                        text = text.Replace('\u00A0', ' ');
                        if (marks.Any(text.Contains)) mark = text;
                        if (!needles.Any(text.Contains)) continue;
                        if (mark != null) lines.Enqueue(mark);
                        mark = null;
                        lines.Enqueue(text);
                        while (lines.Count > MostLines) lines.Dequeue();
                    }
                }
                log["lines"] = string.Join("\n", lines);
            });
        }

        /// Notes under "trouble" why the work could not fill in the result.
        static Map Attempt(Map result, Action work)
        {
            string trouble = Sweep.TroubleIn(work);
            if (trouble != null) result["trouble"] = trouble;
            return result;
        }
    }
}
