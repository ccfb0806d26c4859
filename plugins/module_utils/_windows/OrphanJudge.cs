// Which processes of a dedicated slot account belong to no live starter. Broken ancestry proves nothing.
// HTCondor tracks jobs by account only under the accounts that it makes. For a SLOT<N>_USER the starter gives the procd
// name\domain, which that compares with the bare name. So there a declaration is only the site's word to this cleaner.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;

namespace Poolkeeper
{
    public class OrphanJudge
    {
        public const string Kind = "win_orphan_proc";
        const string Prevention = "HTCondor cannot track a SLOT<N>_USER on Windows. Without that knob, jobs get accounts of its own, which it does track.";
        const int MostListed = 20, CommandLength = 200;
        public readonly ProcessTable Table;
        public readonly Accounts Accounts;
        readonly IMachine machine;
        readonly Config config;

        public OrphanJudge(IMachine machine, Installation condor)
        {
            this.machine = machine;
            config = condor.Exists ? condor.ConfigOf("STARTER") : null;
            Accounts = new Accounts(machine, condor);
            Table = new ProcessTable(machine, condor, Accounts);
        }

        public bool IsDedicated(Account account)
        {
            return Accounts.IsGenerated(account.Sid) || IsDeclaredDedicated(account);
        }

        /// One for each slot's account that has processes which are not plainly a running job's.
        public List<Finding> Findings()
        {
            var unproved = Accounts.Local.Where(account => IsSlotUser(account) && !IsDedicated(account)).Select(Unproved);
            return Accounts.Local.Where(IsDedicated).Select(Of).Concat(unproved).Where(finding => finding != null).ToList();
        }

        public Finding Of(Account account)
        {
            var all = Table.Of(account.Sid);
            var earlier = Accounts.IsGenerated(account.Sid) ? new List<ProcessFacts>() : OfEarlierJobs(account);
            if (earlier.Count == 0 && (all.Count == 0 || all.Any(Table.IsUnderStarter))) return null;
            var members = earlier.Count > 0 ? earlier : all;
            var finding = About(account, members);
            var starter = Table.StarterThatMayUse(account.Sid, account.Name);
            if (starter != null && earlier.Count == 0)
                return finding.Judged("kept", "starter_running", "The starter with pid " + starter.Pid + " may be using that account.");
            var parent = all.Where(one => !Table.IsUnderStarter(one)).Select(Table.ParentOf)
                .FirstOrDefault(one => one != null && !Paths.Same(one.Sid, account.Sid) && !IsHelper(one, account));
            if (parent != null)
                return finding.Judged("kept", "started_by_other", Text.Format("{0} (pid {1}), of another account, started one of them and still runs.", parent.Name, parent.Pid));
            if (!Accounts.IsGenerated(account.Sid) && members.Any(one => one.Name.StartsWith("condor_", StringComparison.OrdinalIgnoreCase)))
                return finding.Judged("kept", "started_by_other", "One of HTCondor's own programs runs under that account.");
            var hidden = all.FirstOrDefault(one => one.Started == null || one.Logon == null);
            if (hidden != null) return finding.Judged("unknown", "no_answer", "Pid " + hidden.Pid + " may not be inspected.");
            finding.AgeSeconds = Finding.AgeOf(members.GroupBy(one => one.Logon).Max(logon => logon.First().Started.Value));
            if (starter == null) return finding.Judged("leak", "starter_gone", "No starter that runs uses that account.");
            return finding.Judged("advice", "earlier_job", "They were logged on before the starter with pid " + starter.Pid + " began, so an earlier job left them. " +
                "The running job may be using one as a server, so they are not ended while the slot is busy. " + Prevention);
        }

        /// A detached process in the logon session of a running job, under an account that HTCondor does not track.
        public bool HasEscaped(ProcessFacts process)
        {
            return process.Logon != null && Accounts.IsPrincipal(process.Sid) && !Accounts.IsGenerated(process.Sid) && !Table.IsUnderStarter(process)
                && Table.Starters.All(starter => starter.Logon != process.Logon)
                && Table.Of(process.Sid).Any(one => one.Logon == process.Logon && Table.IsUnderStarter(one));
        }

        /// What earlier jobs left on a slot that is busy again. Every starter that may use the account must be seen to
        /// have its job in another logon session, and be younger. A clock can be set back, so a starter's pid as the
        /// parent spares a session whatever the times say.
        List<ProcessFacts> OfEarlierJobs(Account account)
        {
            var all = Table.Of(account.Sid);
            var starters = Table.Starters.Where(one => Table.MayUse(one, account.Name) || all.SelectMany(Table.Ancestors).Contains(one)).ToList();
            if (starters.Count == 0 || !starters.All(starter => all.Any(one => Table.ParentOf(one) == starter))) return new List<ProcessFacts>();
            return all.GroupBy(one => one.Logon)
                .Where(logon => !logon.Any(one => Table.IsUnderStarter(one) || Table.Starters.Any(starter => starter.Pid == one.ParentPid)))
                .Where(logon => starters.All(starter => logon.First().Started < starter.Started))
                .SelectMany(logon => logon).ToList();
        }

        /// Advice about what would be a leak if the account were dedicated.
        Finding Unproved(Account account)
        {
            var finding = Of(account);
            if (finding == null || !finding.IsSuspect) return null;
            if (!finding.IsLeak) return finding;
            if (IsShared(account))
                return finding.Judged("advice", "shared_account", "But other slots, or jobs that run as their owner, may use it too. " + Prevention);
            return finding.Judged("advice", "not_declared", "But nothing says that only jobs use it. If that is so, declare it with " +
                "condor_configure_tracking=dedicated_accounts, and they can be cleared. " + Prevention);
        }

        /// Windows starts COM servers and the like for a job. Only HTCondor has a generated account's password, so nothing
        /// else can be behind them. Under any other account they may be a scheduled task, or a person's session.
        bool IsHelper(ProcessFacts parent, Account account)
        {
            return Paths.Same(parent.Name, "svchost.exe") && Accounts.IsGenerated(account.Sid);
        }

        /// A SLOT<N>_USER names this local account. The module's own and the built-in ones never count.
        bool IsSlotUser(Account account)
        {
            return !Paths.Same(account.Sid, machine.OwnSid) && !Regex.IsMatch(account.Sid, @"-[0-9]{1,3}\z")
                && Table.SlotsOf(account.Name).Select(slot => Paths.Parent(config[slot + "_USER"])).Any(domain => domain == "." || Paths.Same(domain, machine.Name));
        }

        bool IsShared(Account account)
        {
            return Table.SlotsOf(account.Name).Count != 1 || config.MayBeTrue("STARTER_ALLOW_RUNAS_OWNER");
        }

        /// The site calls it dedicated, just one slot has it, and no job runs as its owner.
        bool IsDeclaredDedicated(Account account)
        {
            if (!IsSlotUser(account) || IsShared(account)) return false;
            string login = config[Table.SlotsOf(account.Name)[0] + "_USER"], domain = Paths.Parent(login), pattern = config["DEDICATED_EXECUTE_ACCOUNT_REGEXP"];
            if (pattern == "") return config.Flag("EXECUTE_LOGIN_IS_DEDICATED") == true;
            try
            {
                // The manual has DOMAIN\name. The starter joins the two the other way round.
                var declared = new Regex("^" + pattern + "$", RegexOptions.None, TimeSpan.FromSeconds(5));
                return declared.IsMatch(login) || declared.IsMatch(Paths.Name(login) + @"\" + domain);
            }
            catch (ArgumentException) { return false; }
        }

        /// Each starter logs its account on anew, so a logon session stands for one job, however its processes come and go.
        Finding About(Account account, List<ProcessFacts> members)
        {
            var boot = Table.All.Min(one => one.Started);
            var commands = members.Select(one => Table.CommandOf(one) ?? one.Name).ToList();
            var slots = Accounts.IsGenerated(account.Sid) ? new List<string> { SlotNames.SlotOfAccount(account.Name) } : Table.SlotsOf(account.Name);
            var logons = members.Select(one => one.Logon).Distinct().OrderBy(logon => logon, StringComparer.Ordinal);
            return new Finding
            {
                Id = Text.StableId(Kind, account.Sid, logons, boot == null ? 0 : boot.Value.Ticks),
                Kind = Kind,
                Subject = "pid " + members[0].Pid,
                Owner = account.Name,
                Evidence = Text.Format("The {0} account {1} has {2} under no starter.",
                    IsDedicated(account) ? "dedicated" : "slot's", account.Name, Text.Counted(members.Count, "process", "processes")),
                Prevention = Accounts.IsGenerated(account.Sid) ? "" : Prevention,
                MemoryBytes = members.Sum(one => one.MemoryBytes),
                Details = new Map
                {
                    { "pids", members.Take(MostListed).Select(one => one.Pid).ToList() }, { "processes", members.Count },
                    { "command", Text.Shortened(commands[0], CommandLength) }, { "slot", slots[0] }, { "sid", account.Sid },
                },
                Slots = slots.ToArray(),
                Commands = commands.Concat(members.Select(one => "\"" + one.Name + "\"")).ToArray(),
                Job = account.Sid,
                Holds = account.Sid,
                Thing = members,
            };
        }
    }
}
