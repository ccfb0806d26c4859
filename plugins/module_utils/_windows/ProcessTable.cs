// One snapshot of the processes, and which accounts the starters among them may be using.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;

namespace Poolkeeper
{
    public class ProcessTable
    {
        const int KernelPid = 4;
        public readonly List<ProcessFacts> All, Starters;
        readonly IProcesses processes;
        readonly Config config; // the starters'; null without HTCondor
        readonly Dictionary<int, ProcessFacts> byPid;
        readonly Dictionary<int, string> commands = new Dictionary<int, string>();

        public ProcessTable(IMachine machine, Installation condor, Accounts accounts)
        {
            processes = machine.Processes;
            config = condor.Exists ? condor.ConfigOf("STARTER") : null;
            All = processes.List();
            if (All.Count == 0) throw new PoolkeeperError("Windows listed no process");
            byPid = All.ToDictionary(process => process.Pid);
            string configured = config == null ? "" : Paths.Name(Paths.Normal(condor.ConfigOf("STARTD")["STARTER"]));
            // A job may call its program what it likes, but this host's starters never run under a generated account.
            Starters = All.Where(process => !accounts.IsGenerated(process.Sid) && (
                process.Name.StartsWith("condor_starter", StringComparison.OrdinalIgnoreCase)
                || Paths.Same(process.Name, configured) || Paths.Same(process.Name, configured + ".exe"))).ToList();
        }

        /// Those that could be anybody's. The kernel's own have no owner to read.
        public List<ProcessFacts> Unowned
        {
            get { return All.Where(one => one.Sid == null && one.Pid != KernelPid && one.ParentPid != KernelPid).ToList(); }
        }

        public List<ProcessFacts> Of(string sid)
        {
            return All.Where(process => Paths.Same(process.Sid, sid)).OrderBy(process => process.Started).ThenBy(process => process.Pid).ToList();
        }

        public ProcessFacts WithPid(int pid)
        {
            return byPid.ContainsKey(pid) ? byPid[pid] : null;
        }

        /// Null if it has ended. Windows keeps a dead parent's pid, and may give that to a younger process.
        public ProcessFacts ParentOf(ProcessFacts process)
        {
            var parent = WithPid(process.ParentPid);
            return parent == null || parent == process || parent.Started > process.Started ? null : parent;
        }

        public IEnumerable<ProcessFacts> Ancestors(ProcessFacts process)
        {
            var seen = new HashSet<ProcessFacts> { process };
            while ((process = ParentOf(process)) != null && seen.Add(process)) yield return process;
        }

        public bool IsUnderStarter(ProcessFacts process)
        {
            return Ancestors(process).Any(Starters.Contains);
        }

        public string CommandOf(ProcessFacts process)
        {
            if (!commands.ContainsKey(process.Pid)) commands[process.Pid] = processes.CommandLine(process);
            return commands[process.Pid];
        }

        /// A starter that is known to use the account, or cannot be shown not to.
        public ProcessFacts StarterThatMayUse(string sid, string account)
        {
            return Of(sid).SelectMany(Ancestors).FirstOrDefault(Starters.Contains) ?? Starters.FirstOrDefault(starter => MayUse(starter, account));
        }

        /// The slots whose SLOT<N>_USER names a local account.
        public List<string> SlotsOf(string account)
        {
            if (config == null) return new List<string>();
            return config.Matching(@"\w*[0-9]_USER").Where(knob => Paths.Same(Paths.Name(config[knob]).Split('@')[0], account))
                .Select(knob => knob.Substring(0, knob.Length - "_USER".Length).ToLowerInvariant()).ToList();
        }

        public bool MayUse(ProcessFacts starter, string account)
        {
            var own = Regex.Match(account, @"^condor-run-([0-9]+)\z", RegexOptions.IgnoreCase);
            if (own.Success) return own.Groups[1].Value == starter.Pid.ToString();
            var slots = SlotsOf(starter);
            string modern = "condor-" + SlotNames.SlotOfAccount(account);
            return slots == null || slots.Any(slot =>
                Paths.Same(SlotNames.AccountOfSlot(slot), modern) || SlotsOf(account).Contains(slot, Paths.Comparer));
        }

        /// A starter takes its account from its log's suffix, which is its argument -a. Where that is no slot's name
        /// it falls back on the first slot's account. Null means any. A job can add words here, so all of them count.
        List<string> SlotsOf(ProcessFacts starter)
        {
            if (config == null) return null;
            string prefix = config["STARTD_RESOURCE_PREFIX"] == "" ? "slot" : config["STARTD_RESOURCE_PREFIX"];
            var slots = Regex.Matches(CommandOf(starter) ?? "", "(?<=\\s)-a(?=\"?\\s+\"?([^\\s\"]+))").Cast<Match>()
                .Select(argument => argument.Groups[1].Value).ToList();
            bool isPlain = slots.Count > 0 && slots.All(slot => Regex.IsMatch(slot, "^" + Regex.Escape(prefix) + @"[0-9]+(_[0-9]+)?\z"))
                && !config["STARTER_LOG"].Contains("." + prefix) && config.Matching(@"SLOT_TYPE_[0-9]+\.(STARTER_LOG|\w*_USER)").Count == 0;
            return isPlain ? slots : null;
        }
    }
}
