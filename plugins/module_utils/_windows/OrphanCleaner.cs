// Ending lost processes. Windows has no gentler way than TerminateProcess for a program without a window.
using System;
using System.Collections.Generic;
using System.Linq;

namespace Poolkeeper
{
    public class OrphanCleaner : ICleaner
    {
        const int MostRounds = 50;
        const double RoundPause = 0.1;
        readonly IMachine machine;
        readonly Installation condor;
        readonly Policy policy;

        public OrphanCleaner(IMachine machine, Installation condor, Policy policy)
        {
            this.machine = machine;
            this.condor = condor;
            this.policy = policy;
        }

        public Look Observe(IDictionary<string, string> leaked)
        {
            var judge = new OrphanJudge(machine, condor);
            var findings = judge.Findings();
            int listed = findings.Sum(finding => Members(finding).Count);
            var unowned = judge.Table.Unowned;
            if (unowned.Count > 0 && judge.Accounts.Local.Any(judge.IsDedicated))
            {
                string why = Text.Format("the owner of {0} cannot be read, as of {1} (pid {2})",
                    Text.Counted(unowned.Count, "process", "processes"), unowned[0].Name, unowned[0].Pid);
                findings.Add(Finding.Unchecked(OrphanJudge.Kind, machine.Name, "processes", "no_answer", why));
                listed += unowned.Count;
            }
            return new Look { Findings = findings, Healthy = judge.Table.All.Count - listed, LiveJobs = judge.Table.Starters.Count };
        }

        public IEnumerable<Finding> FinalAdvice(List<Finding> findings)
        {
            return new Finding[0];
        }

        public IEnumerable<Finding> Clear(List<Finding> leaks)
        {
            return leaks.Select(End);
        }

        /// Each round judges afresh, and ends only processes of the logon sessions that were proved lost. A job that starts
        /// meanwhile has a session of its own.
        Finding End(Finding leak)
        {
            var logons = new HashSet<string>(Members(leak).Select(process => process.Logon));
            bool hasActed = false;
            HostError refusal = null;
            for (int round = 0; ; round++, Sweep.Pause(RoundPause))
            {
                OrphanJudge judge;
                try { judge = new OrphanJudge(machine, condor); }
                catch (PoolkeeperError error) { return hasActed ? leak.Ended("failed", "not_confirmed", error.Message + ".") : leak.Unanswered(error.Message); }
                var left = judge.Table.Of(leak.Holds).Where(process => process.Logon == null || logons.Contains(process.Logon)).ToList();
                if (left.Count == 0) return hasActed ? leak.Ended("cleared", "killed") : leak.Gone();
                var now = judge.Accounts.Local.Where(account => account.Sid == leak.Holds && judge.IsDedicated(account)).Select(judge.Of).FirstOrDefault();
                bool isLost = now != null && policy.Exempt(now).IsLeak;
                if (!isLost && !hasActed) return leak.Changed();
                if (round == MostRounds) return Survivors(leak, left, isLost, refusal);
                foreach (var process in left.Where(one => isLost))
                {
                    try { hasActed |= machine.Processes.End(process); }
                    catch (HostError error) { refusal = error; }
                }
            }
        }

        static Finding Survivors(Finding leak, List<ProcessFacts> left, bool isLost, HostError refusal)
        {
            string why = !isLost ? "They could no longer be proved lost." : refusal != null ? refusal.Message + "." : "They keep forking, or hang in a driver.";
            if (refusal != null) leak.Details["win32_error"] = refusal.Code;
            return leak.Ended("failed", "still_there", Text.Counted(left.Count, "process", "processes") + " left. " + why);
        }

        public static List<ProcessFacts> Members(Finding finding)
        {
            return (List<ProcessFacts>)finding.Thing;
        }
    }
}
