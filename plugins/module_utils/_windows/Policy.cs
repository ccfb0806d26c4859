// Which proved leaks may go: minimum age, exclusions, the selection, the budget, and the list of approved ids.
// As _core/policy.py; both run the cases of tests/policy_cases.yml.
using System;
using System.Collections.Generic;
using System.Linq;

namespace Poolkeeper
{
    public class Policy
    {
        readonly double minAge, budgetPercent;
        readonly int budgetCount;
        readonly bool ignoreBudgets;
        readonly List<Exclusion> exclusions;
        readonly HashSet<string> only;
        readonly List<string> owners, groups, slots;
        readonly bool hasJobs;
        readonly string host;

        public Policy(Options shared, Options own, string host)
        {
            this.host = host;
            owners = shared.Patterns("only_owners");
            groups = shared.Patterns("only_groups");
            slots = shared.Patterns("only_slots");
            hasJobs = shared.Has("only_jobs");
            if (shared.Word("only_jobs") == "") throw Options.Refuse("only_jobs", "", "one or more job ids");
            minAge = own.Age("min_age");
            budgetCount = own.Count("budget_count");
            budgetPercent = own.Percent("budget_percent");
            ignoreBudgets = shared.Flag("ignore_budgets");
            exclusions = shared.Items("exclude").Select(rule => new Exclusion(new Options(rule))).ToList();
            only = shared.Has("only") ? new HashSet<string>(shared.Words("only")) : null;
        }

        /// Keeps a suspect that is exempt or too young. That includes a leaked execute directory, which is advice on Windows.
        public Finding Screen(Finding finding)
        {
            finding = Exempt(finding);
            if (!finding.IsSuspect || !(finding.AgeSeconds < minAge)) return finding;
            string ages = Text.Format("It is {0} old; the minimum age is {1}.", Text.Span(finding.AgeSeconds.Value), Text.Span(minAge));
            var young = finding.Judged("kept", "too_young", ages);
            young.Details = new Map(finding.Details) { { "qualifies_in_seconds", (long)Math.Ceiling(minAge - finding.AgeSeconds.Value) } };
            return young;
        }

        public Finding Exempt(Finding finding)
        {
            var rules = exclusions.Where(rule => finding.IsSuspect && rule.Protects(finding)).ToList();
            if (rules.Count == 0) return finding;
            string until = rules[0].Until == null ? "" : Text.Format(" until {0:yyyy-MM-dd}", rules[0].Until);
            string reason = rules[0].Reason == "" ? "" : ": " + rules[0].Reason;
            var kept = finding.Judged("kept", "excluded", "It is excluded by " + rules[0].Words + until + reason + ".");
            kept.ExcludedBy = rules.Select(rule => rule.Words).ToArray();
            return kept;
        }

        /// Puts a reason on each leak that must wait.
        public void HoldBack(Look look)
        {
            string tripped = ignoreBudgets ? null : Excess(look.LeakedJobs, look.LiveJobs);
            look.Revise(finding =>
            {
                string miss = finding.IsLeak ? Misses(finding) : null;
                if (miss != null) return finding.Ended("held_back", "not_selected", miss);
                if (!finding.IsDue) return finding;
                if (tripped != null) return finding.Ended("held_back", "budget", tripped);
                if (only == null || only.Contains(finding.Id)) return finding;
                return finding.Ended("held_back", "not_listed", "It is not in the plan, or not among the ids to clear.");
            });
        }

        /// Why a leak is not selected, or null. Here nothing tells a leak's domain, group or job.
        string Misses(Finding leak)
        {
            if (owners != null && !owners.Any(pattern => leak.Owner != null && Exclusion.Like(leak.Owner, pattern))) return Miss("owner", leak.Owner);
            if (groups != null) return Miss("group", null);
            if (hasJobs) return Miss("job", null);
            return slots != null && !slots.Any(pattern => leak.Slot != null && IsSlot(leak.Slot, pattern)) ? Miss("slot", leak.Slot) : null;
        }

        static string Miss(string what, string known)
        {
            string state = known != null ? "is not among those" : "cannot be told, and there is a list of those";
            return Text.Format("Its {0} {1} to clear (only_{0}s).", what, state);
        }

        /// With or without the host's domain. Where that is not known, a pattern that names one matches nothing.
        bool IsSlot(string slot, string pattern)
        {
            string[] parts = pattern.Split(new[] { '@' }, 2);
            return Exclusion.Like(slot, parts[0]) && (parts.Length == 1 || new[] { host, host.Split('.')[0] }.Any(form => Exclusion.Like(form, parts[1])));
        }

        string Excess(int leaked, int alive)
        {
            double share = 100.0 * leaked / Math.Max(1, leaked + alive);
            if (leaked <= budgetCount || share <= budgetPercent) return null;
            return Text.Format(
                "{0} leaked at once, {1:0}% of the jobs of this host; the budget is {2} or {3:0.####}%. Check that nothing else is wrong, " +
                "then apply the audit's plan (condor_cleanup_plan), or lift the budgets (condor_cleanup_ignore_budgets).",
                Text.Counted(leaked, "job"), Math.Round(share), budgetCount, budgetPercent);
        }
    }
}
