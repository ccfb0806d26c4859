// Leaked profiles of slot accounts: finding them, and removing each after a last look.
using System;
using System.Collections.Generic;
using System.Linq;

namespace Poolkeeper
{
    public class ProfileCleaner : ICleaner
    {
        const int Attempts = 3;
        static readonly IDictionary<string, string> NoneLeaked = new Dictionary<string, string>();
        readonly IMachine machine;
        readonly Installation condor;
        readonly Policy policy;
        readonly double retryDelay;
        readonly int pileWarning;
        Dictionary<string, List<string>> piles = new Dictionary<string, List<string>>();
        readonly HashSet<string> begun = new HashSet<string>(); // our own removals have made these look young

        public ProfileCleaner(IMachine machine, Installation condor, Policy policy, Options own)
        {
            this.machine = machine;
            this.condor = condor;
            this.policy = policy;
            retryDelay = own.Duration("retry_delay");
            pileWarning = own.Count("pile_warning");
        }

        public Look Observe(IDictionary<string, string> leaked)
        {
            var snapshot = new ProfileSnapshot(machine, condor);
            // The folders first and their keys second, so that a new folder's key is not missed.
            var paths = Trees.Children(machine.Files, snapshot.Root).Where(one => one.IsFolder).Select(one => Paths.Join(snapshot.Root, one.Name)).ToList();
            var judge = new ProfileJudge(snapshot, leaked);
            var findings = paths.Select(judge.OfFolder).Concat(snapshot.List.Sids.Select(judge.OfSid)).Where(one => one != null).ToList();
            var listed = new HashSet<string>(findings.SelectMany(one => one.Paths), Paths.Comparer);
            piles = paths.GroupBy(path => snapshot.Accounts.Names.AccountOf(Paths.Name(path))).Where(pile => pile.Key != null)
                .ToDictionary(pile => pile.Key, pile => pile.ToList());
            return new Look { Findings = findings, Healthy = paths.Count(path => !listed.Contains(path)), LiveJobs = LiveJobs(snapshot) };
        }

        public IEnumerable<Finding> FinalAdvice(List<Finding> findings)
        {
            var gone = new HashSet<string>(findings.Where(one => one.Outcome == "cleared").SelectMany(one => one.Paths), Paths.Comparer);
            foreach (var pile in piles)
            {
                int count = pile.Value.Count(path => !gone.Contains(path));
                if (count == 0 || count < pileWarning) continue;
                string subject = Paths.Join(Paths.Parent(pile.Value[0]), pile.Key + "*");
                var advice = new Finding { Id = Text.StableId(ProfileJudge.Kind, "pile", subject), Kind = ProfileJudge.Kind, Subject = subject, IsSettled = true };
                advice.Details["folders"] = count;
                yield return advice.Judged("advice", "pile_near_limit", Text.Format(
                    "{0} are named {1}. Windows numbers them with three digits, and jobs have stopped starting on hosts with hundreds of them.",
                    Text.Counted(count, "folder"), subject));
            }
        }

        /// What is locked waits for the others, so that the delay is spent once for each attempt and not for each folder.
        public IEnumerable<Finding> Clear(List<Finding> leaks)
        {
            for (int attempt = 1; leaks.Count > 0; attempt++)
            {
                if (attempt > 1) Sweep.Pause(retryDelay);
                var snapshot = new ProfileSnapshot(machine, condor);
                var again = new List<Finding>();
                foreach (var leak in leaks)
                {
                    var removal = new ProfileRemoval(snapshot, leak);
                    var ended = Attempt(snapshot, leak, removal);
                    if (removal.HasBegun) begun.Add(leak.Id);
                    bool mayPass = ended.Outcome == "failed" || ended.Reason == "in_use";
                    if (mayPass && attempt < Attempts) again.Add(leak);
                    else if (ended.IsLeak || !leak.Details.ContainsKey("hive_unloaded")) yield return ended;
                    else yield return leak.Ended("failed", "not_confirmed", "Its hive was unloaded, but then it could no longer be proved a leak, and stays.");
                }
                leaks = again;
            }
        }

        Finding Attempt(ProfileSnapshot snapshot, Finding leak, ProfileRemoval removal)
        {
            var profile = (Profile)leak.Thing;
            try
            {
                if (profile.Sid == null) snapshot.ForgetKeys();
                else snapshot.ForgetAll();
                // With its keys gone, what is left of a profile is a folder without a key that has been proved already.
                if (begun.Contains(leak.Id) && profile.Sid != null && snapshot.List.Of(profile.Sid).Count == 0) return removal.Finish();
                var judge = new ProfileJudge(snapshot, NoneLeaked);
                var now = profile.Sid == null ? judge.OfFolder(leak.Subject) : judge.OfSid(profile.Sid);
                if (now == null) return removal.IsGone ? (begun.Contains(leak.Id) ? removal.Finish() : leak.Gone()) : leak.Changed();
                if (now.Verdict == "unknown") return SameLeak(leak, now);
                now = begun.Contains(leak.Id) && now.Id == leak.Id ? policy.Exempt(now) : policy.Screen(now);
                if (now.Reason == "in_use") return SameLeak(leak, now);
                // Our own removal of one of its keys gives a profile a new id. Nothing does that to a folder.
                bool isSame = now.Id == leak.Id || (profile.Sid != null && begun.Contains(leak.Id));
                if (!now.IsLeak || !isSame) return leak.Changed();
                return removal.Run((Profile)now.Thing);
            }
            catch (Exception error)
            {
                if (!Sweep.IsTrouble(error)) throw;
                return removal.HasBegun ? leak.Ended("failed", "not_confirmed", error.Message + ".") : leak.Unanswered(error.Message);
            }
        }

        static Finding SameLeak(Finding leak, Finding now)
        {
            now.Id = leak.Id;
            return now;
        }

        static int LiveJobs(ProfileSnapshot snapshot)
        {
            try { return snapshot.Processes.Starters.Count; }
            catch (PoolkeeperError) { return 0; } // then the budget trips sooner
        }
    }
}
