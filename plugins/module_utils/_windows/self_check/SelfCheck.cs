// Tries on a real Windows host what the tests cannot. Only the module win_condor_self_check carries this.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;

namespace Poolkeeper
{
    /// The case could not be laid out on this host, so nothing was learnt.
    public class NotRun : PoolkeeperError
    {
        public NotRun(string why) : base(why) { }
    }

    public class SelfCheck
    {
        public readonly IMachine Machine;
        public readonly Options Options;
        readonly List<Map> checks = new List<Map>();

        public SelfCheck(IMachine machine, System.Collections.IDictionary parameters, bool checkMode)
        {
            if (checkMode) throw new PoolkeeperError("The self-check makes files and removes them, so it has no check mode.");
            Machine = machine;
            Options = new Options(parameters);
        }

        public Map Run()
        {
            if (!Machine.IsAdministrator) throw new PoolkeeperError("The self-check needs an administrator's account.");
            var condor = new Installation(Machine, Options);
            new FileChecks(this).Run(Options.AbsolutePath("scratch_dir") ?? Machine.TempFolder);
            Check("profile_list", () => ProfileList(condor));
            Check("process_owners", () => ProcessOwners(condor));
            Check("starter_accounts", () => StarterAccounts(condor));
            new AccountChecks(this).Run(Options.Flag("make_account"));
            var failed = checks.Where(check => (string)check["result"] == "failed").Select(check => (string)check["name"]).ToList();
            var result = new Map { { "checks", Text.AllPrintable(checks) }, { "windows", Environment.OSVersion.Version.ToString() }, { "language", CultureInfo.InstalledUICulture.Name } };
            if (failed.Count == 0) return result;
            result["failed"] = true;
            result["msg"] = "Failed: " + string.Join(", ", failed) + ". Do not let remediate clear the Windows kinds on such a host.";
            return result;
        }

        /// `check` says what it saw, or throws.
        public void Check(string name, Func<string> check)
        {
            string result = "passed", detail;
            try { detail = check(); }
            catch (Exception error)
            {
                result = error is NotRun ? "not_run" : "failed";
                detail = error.Message;
            }
            checks.Add(new Map { { "name", name }, { "result", result }, { "detail", detail } });
        }

        public static void Require(bool holds, string otherwise)
        {
            if (!holds) throw new PoolkeeperError(otherwise);
        }

        string ProfileList(Installation condor)
        {
            var snapshot = new ProfileSnapshot(Machine, condor);
            var loaded = snapshot.List.Sids.Where(snapshot.IsLoaded).ToList();
            Require(loaded.Count > 0, "No profile of the registry's list is seen to be loaded, not even the system's");
            Require(snapshot.Accounts.Local.All(account => !snapshot.Accounts.IsDeleted(account.Sid)), "A local account is taken for deleted");
            Require(snapshot.Accounts.NameOf(Machine.Sid + "-500") != null, "The built-in administrator is not among the local accounts");
            return Text.Format("{0} keys for {1}, {2} of them loaded", snapshot.List.Keys.Count, snapshot.Root, loaded.Count);
        }

        string ProcessOwners(Installation condor)
        {
            var table = new OrphanJudge(Machine, condor).Table;
            Require(table.Unowned.Count == 0, "No owner can be read for " + string.Join(", ", table.Unowned.Select(process => process.Name)));
            return "The owners of all " + table.All.Count + " processes can be read";
        }

        /// A running job shows which account its starter really uses.
        string StarterAccounts(Installation condor)
        {
            var judge = new OrphanJudge(Machine, condor);
            int jobs = 0;
            foreach (var account in judge.Accounts.Local.Where(judge.IsDedicated))
            {
                foreach (var starter in judge.Table.Of(account.Sid).SelectMany(judge.Table.Ancestors).Intersect(judge.Table.Starters))
                {
                    Require(judge.Table.MayUse(starter, account.Name), "The starter with pid " + starter.Pid + " is not seen to use " + account.Name);
                    jobs++;
                }
            }
            if (jobs == 0) throw new NotRun("No job of a dedicated account is running");
            return "The accounts of " + Text.Counted(jobs, "running job") + " are told from their starters alone";
        }
    }
}
