// Findings as a module returns them: a capped list, exact totals, and a diff. As _core/results.py.
using System;
using System.Collections.Generic;
using System.Linq;

namespace Poolkeeper
{
    public static class Results
    {
        static readonly string[] Verdicts = { "leak", "advice", "unknown", "kept" };
        static readonly string[] Outcomes = { "failed", "held_back", "cleared", "would_clear" };

        public static Map Cost(IEnumerable<Finding> findings)
        {
            var all = findings.ToList();
            return new Map { { "cpus", 0 }, { "memory_bytes", all.Sum(one => one.MemoryBytes) }, { "disk_bytes", all.Sum(one => one.DiskBytes) } };
        }

        public static Map Of(Look look, string host, int most)
        {
            var listed = Shortlist(look.Findings, most);
            var summary = new Map { { "healthy", look.Healthy } };
            foreach (string verdict in Verdicts) summary[verdict] = look.Findings.Count(one => one.Verdict == verdict);
            foreach (string outcome in Outcomes) summary[outcome] = look.Findings.Count(one => one.IsLeak && one.Outcome == outcome);
            summary["lost"] = Cost(look.Findings.Where(one => one.IsLeak || one.Verdict == "advice"));
            summary["regained"] = Cost(look.Findings.Where(one => one.Outcome == "cleared"));
            summary["quarantined_bytes"] = 0;
            summary["findings_omitted"] = look.Findings.Count - listed.Count;
            return new Map { { "findings", listed.Select(one => one.AsResult(host)).ToList() }, { "summary", summary } };
        }

        /// The same, with what the gate and the plan need of all findings.
        public static Map ForController(Look look, string host, int most)
        {
            var result = Of(look, host, most);
            var excluded = new Map();
            foreach (var rule in look.Findings.SelectMany(one => one.ExcludedBy).GroupBy(Text.Printable)) excluded[rule.Key] = rule.Count();
            result["suspect_ids"] = string.Join(" ", look.Findings.Where(one => one.IsSuspect).Select(one => one.Id));
            result["leaks"] = string.Join("\n", look.Findings.Where(one => one.IsLeak && one.OutcomeReason != "not_selected").Select(PlanLine));
            result["due"] = look.Findings.Count(one => one.IsDue);
            result["leaked_jobs"] = look.LeakedJobs;
            result["live_jobs"] = look.LiveJobs;
            result["excluded"] = excluded;
            return result;
        }

        /// Ansible's own keys. The diff has one removed line for each item that went, or would.
        public static void AddEffects(Map result, IEnumerable<Look> looks, int most)
        {
            var findings = looks.SelectMany(look => look.Findings).ToList();
            var going = findings.Where(one => one.Outcome == "cleared" || one.Outcome == "would_clear").ToList();
            var lines = going.Take(most).Select(one => one.Kind + " " + LineAbout(one) + "\n").ToList();
            if (going.Count > most) lines.Add("and " + (going.Count - most) + " more\n");
            result["changed"] = going.Count > 0;
            result["diff"] = new Map { { "before", string.Concat(lines) }, { "after", "" } };
            // Or a task that saw nothing would end in a plain `ok`.
            var blind = looks.Where(look => look.Healthy == 0 && look.Findings.Any() && look.Findings.All(one => one.Verdict == "unknown"));
            result["warnings"] = findings.Where(one => one.IsSettled).Select(one => one.Evidence)
                .Concat(blind.Select(look => "Nothing could be checked for " + look.Findings[0].Kind + ". " + look.Findings[0].Evidence))
                .Select(Text.Printable).ToList();
            var failed = findings.Where(one => one.Outcome == "failed").ToList();
            if (failed.Count == 0) return;
            result["failed"] = true;
            result["msg"] = Text.Printable(Text.Format(
                "{0} could not be cleared. {1}: {2}", Text.Counted(failed.Count, "leak"), failed[0].Subject, failed[0].OutcomeDetail));
        }

        /// Approving a plan overrides some reasons for waiting, so whoever reads it must see them.
        static string PlanLine(Finding leak)
        {
            return leak.Id + " " + LineAbout(leak) + (leak.Outcome == "held_back" ? ", held back: " + leak.OutcomeReason : "");
        }

        static string LineAbout(Finding finding)
        {
            return Text.Printable(Text.Format("{0} ({1}, {2})", finding.Subject, finding.Owner ?? "no owner", finding.Reason));
        }

        /// The costliest of each sort in turn, so that a flood of one sort cannot hide a failure or an unknown.
        static List<Finding> Shortlist(List<Finding> findings, int most)
        {
            var ranked = findings.OrderBy(one => Array.IndexOf(Verdicts, one.Verdict)).ThenByDescending(one => one.MemoryBytes)
                .ThenByDescending(one => one.DiskBytes).ThenBy(one => one.Subject, StringComparer.Ordinal).ToList();
            var chosen = new HashSet<Finding>(ranked
                .GroupBy(one => string.Join(" ", one.Verdict, one.Reason, one.Outcome, one.OutcomeReason))
                .SelectMany(sort => sort.Select((finding, turn) => new { finding, turn }))
                .OrderBy(one => one.turn).ThenBy(one => one.finding.Outcome != "failed").Take(most).Select(one => one.finding));
            return ranked.Where(chosen.Contains).ToList();
        }
    }
}
