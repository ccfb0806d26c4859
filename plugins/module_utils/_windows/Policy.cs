// Which proved leaks may go: minimum age, exclusions, the budget, and the list of approved ids.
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

        public Policy(Options shared, Options own)
        {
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
                if (!finding.IsDue) return finding;
                if (tripped != null) return finding.Ended("held_back", "budget", tripped);
                if (only == null || only.Contains(finding.Id)) return finding;
                return finding.Ended("held_back", "not_listed", "It is not in the plan, or not among the ids to clear.");
            });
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
