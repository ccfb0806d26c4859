// The five steps of every cleaner: observe, judge, look again, act, confirm. As _core/steps.py; no kind is known here.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Runtime.ExceptionServices;
using System.Security;
using System.Threading;

namespace Poolkeeper
{
    public interface ICleaner
    {
        /// Observes and judges. `leaked` maps the SIDs that earlier kinds' leaks hold to the ids of those leaks.
        Look Observe(IDictionary<string, string> leaked);

        /// Looks a last time, acts and confirms. Yields each leak once, as it ended.
        IEnumerable<Finding> Clear(List<Finding> leaks);

        /// Advice about what is left at the end of a run.
        IEnumerable<Finding> FinalAdvice(List<Finding> findings);
    }

    public class SweptKind
    {
        public string Name;
        public ICleaner Cleaner;
        public Policy Policy;
        public Look Look;
    }

    public class Sweep
    {
        public readonly List<SweptKind> Kinds; // a kind comes after those whose leaks can hold its own
        readonly IMachine machine;
        readonly HostState state;
        readonly double deadline, timeout, confirmDelay;

        public Sweep(IMachine machine, Options options, IEnumerable<SweptKind> kinds)
        {
            this.machine = machine;
            Kinds = kinds.ToList();
            state = new HostState(machine, options.Section("run"));
            deadline = options.TimeLimit("deadline");
            timeout = options.TimeLimit("timeout");
            confirmDelay = options.Duration("confirm_delay");
        }

        public string RunId { get { return state.RunId; } }

        public static T Within<T>(double seconds, string doing, Func<T> work)
        {
            var result = default(T);
            ExceptionDispatchInfo failure = null;
            var thread = new Thread(() =>
            {
                try { result = work(); }
                catch (Exception error) { failure = ExceptionDispatchInfo.Capture(error); }
            });
            thread.IsBackground = true;
            thread.Start();
            if (!thread.Join(TimeSpan.FromSeconds(seconds))) throw new PoolkeeperError(doing + " took more than " + Text.Span(seconds));
            if (failure != null) failure.Throw();
            return result;
        }

        /// Whether the error comes from the host, and not from a bug in this code.
        public static bool IsTrouble(Exception error)
        {
            return error is PoolkeeperError || error is IOException || error is UnauthorizedAccessException || error is SecurityException;
        }

        /// The message of such an error, or null if the work ended well.
        public static string TroubleIn(Action work)
        {
            try { work(); }
            catch (Exception error)
            {
                if (!IsTrouble(error)) throw;
                return error.Message;
            }
            return null;
        }

        public static void Pause(double seconds)
        {
            Thread.Sleep((int)Math.Min(seconds * 1000, int.MaxValue));
        }

        /// Changes nothing on the host, and so takes no lock.
        public void Find()
        {
            Prove(null);
            AddFinalAdvice();
        }

        /// `seenBefore` has the suspects of an earlier look, which then is the first.
        public void Clean(ICollection<string> toClear, bool checkMode, HashSet<string> seenBefore)
        {
            IDisposable held = null;
            string refusal = checkMode || !machine.IsAdministrator ? null : TroubleIn(() => held = state.TakeLock("lock", timeout));
            using (held)
            {
                Prove(seenBefore);
                foreach (var kind in Kinds.Where(one => toClear.Contains(one.Name)))
                {
                    if (refusal != null) HoldAllBack(kind, "locked", refusal);
                    AwaitHolders(kind, checkMode ? "would_clear" : "cleared");
                    if (checkMode) kind.Look.Revise(one => one.IsDue ? one.Ended("would_clear") : one);
                    else Act(kind);
                }
            }
            AddFinalAdvice();
        }

        void Prove(HashSet<string> seenBefore)
        {
            LookAt(Kinds);
            if (seenBefore == null)
            {
                seenBefore = new HashSet<string>(Kinds.SelectMany(one => one.Look.Findings).Where(one => one.IsSuspect).Select(one => one.Id));
                if (seenBefore.Count > 0)
                {
                    Pause(confirmDelay);
                    LookAt(Kinds.Where(kind => kind.Look.Findings.Any(one => one.IsSuspect)).ToList());
                }
            }
            string note = state.SwitchedOff();
            foreach (var kind in Kinds)
            {
                kind.Look.Revise(one => !one.IsSuspect || seenBefore.Contains(one.Id) ? one
                    : one.Judged("kept", "seen_once", "Only one of the two looks showed this, so it waits for the next run."));
                kind.Policy.HoldBack(kind.Look);
                AwaitHolders(kind, "none");
            }
            foreach (var kind in Kinds.Where(one => note != null))
                HoldAllBack(kind, "switched_off", state.Marker + " switches cleaning off here: " + note);
        }

        void LookAt(List<SweptKind> kinds)
        {
            var leaked = new Dictionary<string, string>();
            foreach (var kind in kinds)
            {
                kind.Look = Observe(kind, leaked);
                kind.Look.Revise(kind.Policy.Screen);
                foreach (var leak in kind.Look.Findings.Where(one => one.IsLeak && one.Holds != null)) leaked[leak.Holds] = leak.Id;
            }
        }

        Look Observe(SweptKind kind, IDictionary<string, string> leaked)
        {
            string reason = "needs_root", why = "only an administrator can see other accounts' processes and profiles";
            try
            {
                if (machine.IsAdministrator) return Within(deadline, "looking", () => kind.Cleaner.Observe(leaked));
            }
            catch (Exception error) // whatever goes wrong with one kind, the others are still checked
            {
                reason = IsTrouble(error) ? "no_answer" : "internal_error";
                why = error.Message;
            }
            return new Look { Findings = { Finding.Unchecked(kind.Name, machine.Name, machine.Name, reason, why) } };
        }

        void AddFinalAdvice()
        {
            foreach (var kind in Kinds) kind.Look.Findings.AddRange(kind.Cleaner.FinalAdvice(kind.Look.Findings).ToList());
        }

        static void HoldAllBack(SweptKind kind, string reason, string detail)
        {
            kind.Look.Revise(one => one.IsDue ? one.Ended("held_back", reason, detail) : one);
        }

        /// Holds back each leak whose holder is not a leak with the outcome `ready`.
        void AwaitHolders(SweptKind kind, string ready)
        {
            var going = new HashSet<string>(
                Kinds.SelectMany(one => one.Look.Findings).Where(one => one.IsLeak && one.Outcome == ready).Select(one => one.Id));
            kind.Look.Revise(one => !one.IsDue || one.HeldBy == null || going.Contains(one.HeldBy) ? one
                : one.Ended("held_back", "holder_remains", "The leak that holds it, " + one.HeldBy + ", must go first."));
        }

        void Act(SweptKind kind)
        {
            var due = kind.Look.Findings.Where(one => one.IsDue).ToList();
            if (due.Count == 0) return;
            var progress = new Progress(state);
            string problem = "the cleaner gave no outcome";
            try
            {
                Within(deadline, "clearing", () =>
                {
                    state.Journal("intent", due);
                    return kind.Cleaner.Clear(due).All(progress.Add);
                });
            }
            catch (Exception error) { problem = error.Message.TrimEnd('.'); }
            var ended = progress.Close(due, "Clearing stopped before this was confirmed: " + problem + ". The next run goes on from here.");
            kind.Look.Revise(one => one.IsDue ? ended[one.Id] : one);
        }

        /// Outcomes as they come in. Each reaches the journal within about a second.
        class Progress
        {
            readonly HostState state;
            readonly List<Finding> ended = new List<Finding>();
            readonly Stopwatch sinceRecord = Stopwatch.StartNew();
            int journalled;
            bool isClosed;

            public Progress(HostState state)
            {
                this.state = state;
            }

            /// False once the deadline has passed, which stops the cleaner.
            public bool Add(Finding finding)
            {
                lock (ended)
                {
                    if (isClosed) return false;
                    ended.Add(finding);
                    if (sinceRecord.Elapsed.TotalSeconds > 1) Record();
                    return true;
                }
            }

            public Dictionary<string, Finding> Close(List<Finding> due, string whyNot)
            {
                lock (ended)
                {
                    isClosed = true;
                    var done = new HashSet<string>(ended.Select(one => one.Id));
                    ended.AddRange(due.Where(one => !done.Contains(one.Id)).Select(one => one.Ended("failed", "interrupted", whyNot)));
                    string trouble = TroubleIn(Record);
                    if (trouble != null)
                        foreach (var one in ended.Skip(journalled)) one.OutcomeDetail += " The outcome is missing from the journal: " + trouble;
                    return ended.ToDictionary(one => one.Id);
                }
            }

            void Record()
            {
                state.Journal("outcome", ended.Skip(journalled));
                journalled = ended.Count;
                sinceRecord.Restart();
            }
        }
    }
}
