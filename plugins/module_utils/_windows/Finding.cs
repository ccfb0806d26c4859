// A finding, as _core/findings.py has it. docs/schemas/finding.schema.json describes both.
using System;
using System.Collections.Generic;
using System.Linq;

namespace Poolkeeper
{
    public class Finding
    {
        public string Id, Kind, Subject, Verdict, Reason, Evidence, Owner, HeldBy;
        public string Outcome = "none", OutcomeReason = "", OutcomeDetail = "", Prevention = "";
        public long? AgeSeconds; // null where no minimum age applies
        public long MemoryBytes, DiskBytes;
        public Map Details = new Map();

        // The rest steers the sweep and is not reported.
        public string[] Slots = { }, Commands = { }, Paths = { }, ExcludedBy = { };
        public string Job; // budgets count distinct jobs
        public string Holds; // the SID whose profile it keeps in use
        public bool IsSettled; // advice that a second look would only repeat
        public object Thing; // the kind's own record

        public string Slot { get { return Slots.Length == 1 ? Slots[0] : null; } }
        public bool IsLeak { get { return Verdict == "leak"; } }
        public bool IsSuspect { get { return IsLeak || (Verdict == "advice" && !IsSettled); } }
        public bool IsDue { get { return IsLeak && Outcome == "none"; } }

        /// Says that something could not be looked at, so that it is never taken for clean.
        public static Finding Unchecked(string kind, string host, string subject, string reason, string why)
        {
            var finding = new Finding { Id = Text.StableId(kind, host, subject), Kind = kind, Subject = subject };
            return finding.Judged("unknown", reason, "Not checked: " + why.TrimEnd('.') + ".");
        }

        public static long AgeOf(DateTime moment)
        {
            return (long)Math.Max(0, (DateTime.UtcNow - moment).TotalSeconds);
        }

        /// With a new verdict. The earlier evidence stays, to show why it was looked at.
        public Finding Judged(string verdict, string reason, string because)
        {
            var judged = Ended("none");
            judged.Verdict = verdict;
            judged.Reason = reason;
            judged.Evidence = (Evidence + " " + because).Trim();
            return judged;
        }

        public Finding Ended(string outcome, string reason = "", string detail = "")
        {
            var ended = (Finding)MemberwiseClone();
            ended.Outcome = outcome;
            ended.OutcomeReason = reason;
            ended.OutcomeDetail = detail;
            return ended;
        }

        public Finding Gone()
        {
            if (HeldBy != null) return Ended("cleared", "with_holder", "It went with the leak that held it.");
            return Judged("kept", "gone", "It went by itself before anything was done.");
        }

        public Finding Changed()
        {
            return Judged("kept", "changed", "That no longer held at the last look before acting.");
        }

        public Finding Unanswered(string why)
        {
            return Judged("unknown", "no_answer", "The last look before acting failed: " + why.TrimEnd('.') + ".");
        }

        public Map AsResult(string host)
        {
            string[] name = Owner == null ? new string[1] : Owner.Split(new[] { '@' }, 2);
            return (Map)Text.AllPrintable(new Map
            {
                { "id", Id }, { "kind", Kind }, { "host", host }, { "subject", Subject }, { "owner", name[0] },
                { "owner_domain", name.ElementAtOrDefault(1) }, { "group", null }, { "job", null }, { "schedd", null }, { "slot", Slot == null ? null : Slot + "@" + host },
                { "age_seconds", AgeSeconds }, { "verdict", Verdict }, { "reason", Reason }, { "evidence", Evidence },
                { "cost", Results.Cost(new[] { this }) },
                { "outcome", Outcome }, { "outcome_reason", OutcomeReason }, { "outcome_detail", OutcomeDetail },
                { "held_by", HeldBy }, { "prevention", IsLeak ? Prevention : "" }, { "details", Details },
            });
        }
    }

    /// What one look at one kind found.
    public class Look
    {
        public List<Finding> Findings = new List<Finding>();
        public int Healthy, LiveJobs;

        /// What only another leak holds is counted with that one.
        public int LeakedJobs
        {
            get { return Findings.Where(one => one.IsLeak && one.HeldBy == null).Select(one => one.Job).Distinct().Count(); }
        }

        public void Revise(Func<Finding, Finding> revised)
        {
            Findings = Findings.Select(revised).ToList();
        }
    }
}
