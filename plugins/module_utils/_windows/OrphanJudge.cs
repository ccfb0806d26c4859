// Which processes belong to a dedicated slot account that no live starter uses. Broken ancestry proves nothing.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;

namespace Poolkeeper
{
    public class OrphanJudge
    {
        public const string Kind = "win_orphan_proc";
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

        /// One for each dedicated account that has processes and is not plainly a running job's.
        public List<Finding> Findings()
        {
            return Accounts.Local.Where(IsDedicated).Select(Of).Where(finding => finding != null).ToList();
        }

        public Finding Of(Account account)
        {
            var members = Table.Of(account.Sid);
            if (members.Count == 0 || members.SelectMany(Table.Ancestors).Any(Table.Starters.Contains)) return null;
            var finding = About(account, members);
            var starter = Table.StarterThatMayUse(account.Sid, account.Name);
            if (starter != null) return finding.Judged("kept", "starter_running", "The starter with pid " + starter.Pid + " may be using that account.");
            var parent = members.Select(Table.ParentOf).FirstOrDefault(one => one != null && !Paths.Same(one.Sid, account.Sid) && !IsHelper(one, account));
            if (parent != null)
                return finding.Judged("kept", "started_by_other", Text.Format("{0} (pid {1}), of another account, started one of them and still runs.", parent.Name, parent.Pid));
            if (!Accounts.IsGenerated(account.Sid) && members.Any(one => one.Name.StartsWith("condor_", StringComparison.OrdinalIgnoreCase)))
                return finding.Judged("kept", "started_by_other", "One of HTCondor's own programs runs under that account.");
            var hidden = members.FirstOrDefault(one => one.Started == null || one.Logon == null);
            if (hidden != null) return finding.Judged("unknown", "no_answer", "Pid " + hidden.Pid + " may not be inspected.");
            finding.AgeSeconds = Finding.AgeOf(members.GroupBy(one => one.Logon).Max(logon => logon.First().Started.Value));
            return finding.Judged("leak", "starter_gone", "No starter that runs uses that account.");
        }

        /// Windows starts COM servers and the like for a job. Only HTCondor has a generated account's password, so nothing
        /// else can be behind them. Under any other account they may be a scheduled task, or a person's session.
        bool IsHelper(ProcessFacts parent, Account account)
        {
            return Paths.Same(parent.Name, "svchost.exe") && Accounts.IsGenerated(account.Sid);
        }

        /// The site calls it dedicated, just one slot has it, and no job runs as its owner.
        bool IsDeclaredDedicated(Account account)
        {
            var slots = Table.SlotsOf(account.Name);
            if (slots.Count != 1 || Paths.Same(account.Sid, machine.OwnSid) || Regex.IsMatch(account.Sid, @"-[0-9]{1,3}\z")) return false;
            if (config.MayBeTrue("STARTER_ALLOW_RUNAS_OWNER")) return false;
            string login = config[slots[0] + "_USER"], domain = Paths.Parent(login), pattern = config["DEDICATED_EXECUTE_ACCOUNT_REGEXP"];
            if (domain != "." && !Paths.Same(domain, machine.Name)) return false;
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
                Evidence = Text.Format("The dedicated account {0} has {1}.", account.Name, Text.Counted(members.Count, "process", "processes")),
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
