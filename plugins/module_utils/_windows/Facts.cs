// What win_condor_facts tells of a host, under the keys that condor_facts has. A subset that fails stops no other.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;

namespace Poolkeeper
{
    public class Facts
    {
        const string Hidden = "(hidden)";
        const string SecretName = @"(?!.*(FILE|DIR|DIRECTORY|PATH|URL|DOMAIN|TIMEOUT|INTERVAL|LIFETIME)\z)" +
            @".*(PASSW|PASSPHRASE|SECRET|TOKEN|CREDENTIAL|CLAIM_?ID|COOKIE|(KEYS?|_PASS|_PWD)(?![A-Z])).*";
        static readonly Regex SecretShape = new Regex(
            @"eyJ[\w-]{4,}\.[\w-]+\.|>#\d+#\d+#|-----BEGIN|://[^/\s:@]+:[^/\s@]+@|(?i:(passw(or)?d|secret|token|key)=|-(password|secret|token|key) |bearer )");
        static readonly string[] Subsets = { "directories", "slots", "tracking", "debug", "profiles", "knobs" };
        static readonly string[] LinuxSubsets = { "schedds", "hooks", "preen", "load" }; // one play may gather on both
        readonly IMachine machine;
        readonly Installation condor;
        readonly List<string> subsets, knobs;
        readonly Map facts = new Map(), errors = new Map();
        List<Daemon> running = new List<Daemon>();

        public Facts(IMachine machine, Installation condor, Options options)
        {
            this.machine = machine;
            this.condor = condor;
            var words = options.Words("gather_subset").Select(word => word.ToLowerInvariant()).ToList();
            string odd = words.FirstOrDefault(word => !Subsets.Concat(LinuxSubsets).Concat(new[] { "all", "min" }).Contains(word.TrimStart('!')));
            if (odd != null) throw Options.Refuse("gather_subset", odd, "any of all, min, " + string.Join(", ", Subsets) + ", with ! in front to leave one out");
            bool everything = !words.Contains("!all") && (words.Contains("all") || words.All(word => word[0] == '!'));
            knobs = options.Words("knobs");
            odd = knobs.FirstOrDefault(knob => !Regex.IsMatch(knob, @"^[A-Za-z0-9_.]+\z"));
            if (odd != null) throw Options.Refuse("knobs", odd, "names of knobs");
            subsets = Subsets.Where(one => (everything || words.Contains(one) || (one == "knobs" && knobs.Count > 0)) && !words.Contains("!" + one)).ToList();
        }

        public Map Gather()
        {
            facts["installed"] = condor.Exists;
            facts["errors"] = errors;
            Part("profiles", () => facts["profiles"] = Profiles());
            if (condor.Exists && Attempt("configuration", Basics))
            {
                Attempt("daemons", () => running = Daemons.Running(machine, condor));
                Attempt("daemons", () => facts["daemons"] = DaemonStates());
                Part("directories", () => facts["directories"] = Directories());
                Part("slots", () => facts["slots"] = Slots());
                Part("tracking", () => facts["dedicated_accounts"] = DedicatedAccounts());
                Part("debug", () => facts["debug"] = Debug());
                Part("knobs", () => facts["knobs"] = Knobs());
            }
            return (Map)Text.AllPrintable(facts);
        }

        Config Master { get { return condor.ConfigOf("MASTER"); } }
        List<string> DaemonList { get { return Master.Words("DAEMON_LIST").Select(name => name.ToUpperInvariant()).Distinct().ToList(); } }

        void Part(string subset, Action gather)
        {
            if (subsets.Contains(subset)) Attempt(subset, gather);
        }

        bool Attempt(string part, Action gather)
        {
            string trouble = Sweep.TroubleIn(gather);
            if (trouble != null) errors[part] = trouble;
            return trouble == null;
        }

        void Basics()
        {
            var roles = new Dictionary<string, string> { { "COLLECTOR", "central_manager" }, { "NEGOTIATOR", "central_manager" }, { "SCHEDD", "access_point" }, { "STARTD", "execute_point" } };
            facts["version"] = Master["CONDOR_VERSION"];
            facts["machine"] = Master["FULL_HOSTNAME"];
            facts["roles"] = roles.Where(role => DaemonList.Contains(role.Key)).Select(role => role.Value).Distinct().ToList();
            facts["collectors"] = Master.Words("COLLECTOR_HOST");
            facts["config_files"] = condor.ConfigFiles();
        }

        Map DaemonStates()
        {
            var processes = machine.Processes.List();
            var states = new Map();
            foreach (string name in DaemonList)
            {
                var process = processes.FirstOrDefault(one => Paths.Same(one.Name, "condor_" + name + ".exe"));
                states[name] = new Map { { "running", process != null }, { "pid", process == null ? null : (object)process.Pid } };
            }
            return states;
        }

        List<Map> Directories()
        {
            return Master.Matching(@"LOG|SPOOL|(SLOT[0-9]+_)?EXECUTE").Select(knob =>
            {
                string path = Paths.Normal(Master[knob]);
                long[] space = null;
                string trouble = Sweep.TroubleIn(() => space = machine.Files.Space(path));
                return new Map
                {
                    { "knob", knob }, { "path", path }, { "error", trouble },
                    { "free_bytes", space == null ? null : (object)space[0] }, { "total_bytes", space == null ? null : (object)space[1] },
                };
            }).ToList();
        }

        List<Map> Slots()
        {
            var keys = new[] { "name", "type", "state", "activity", "cpus", "memory_mb", "job", "user" };
            var startd = running.FirstOrDefault(daemon => daemon.Name == "STARTD");
            string table = startd == null ? "" : condor.Run(
                "condor_status", "-direct", startd.Address, "-af:t", "Name", "SlotType", "State", "Activity", "Cpus", "Memory", "GlobalJobId", "RemoteUser");
            return table.Split('\n').Select(line => line.Trim().Split('\t')).Where(cells => cells.Length == keys.Length).Select(cells =>
            {
                var slot = new Map();
                for (int n = 0; n < keys.Length; n++)
                {
                    long number;
                    slot[keys[n]] = long.TryParse(cells[n], out number) ? (object)number : cells[n] == "undefined" ? null : cells[n];
                }
                return slot;
            }).ToList();
        }

        Map DedicatedAccounts()
        {
            var starter = condor.ConfigOf("STARTER");
            var judge = new OrphanJudge(machine, condor);
            var accounts = new Map();
            foreach (var account in judge.Accounts.Local.Where(judge.IsDedicated))
                accounts[judge.Table.SlotsOf(account.Name).FirstOrDefault() ?? SlotNames.SlotOfAccount(account.Name)] = account.Name;
            string knob = new[] { "DEDICATED_EXECUTE_ACCOUNT_REGEXP", "EXECUTE_LOGIN_IS_DEDICATED" }.FirstOrDefault(starter.MayBeTrue);
            return new Map { { "declared_by", knob }, { "accounts", accounts } };
        }

        Map Debug()
        {
            var debug = new Map();
            foreach (string name in DaemonList.Concat(DaemonList.Contains("STARTD") ? new[] { "STARTER" } : new string[0]))
            {
                var config = condor.ConfigOf(name);
                debug[name] = new Map { { "flags", config.Words(name + "_DEBUG") }, { "log", config[name + "_LOG"] }, { "max_log", config["MAX_" + name + "_LOG"] } };
            }
            return debug;
        }

        Map Profiles()
        {
            var snapshot = new ProfileSnapshot(machine, condor);
            var accounts = Trees.Children(machine.Files, snapshot.Root).Where(one => one.IsFolder).Select(one => snapshot.Accounts.Names.AccountOf(one.Name)).ToList();
            var folders = new Map();
            foreach (var pile in accounts.Where(account => account != null).GroupBy(account => account)) folders[pile.Key] = pile.Count();
            return new Map { { "root", snapshot.Root }, { "folders", folders } };
        }

        Map Knobs()
        {
            var live = running.ToDictionary(daemon => daemon, daemon => Daemons.Ask(condor, daemon.Address, knobs, "-expand"));
            var result = new Map();
            foreach (string knob in knobs)
            {
                bool agrees = live.All(held => held.Value[knob] == condor.ConfigOf(held.Key.Name)[knob]);
                result[knob] = new Map
                {
                    { "value", Shown(knob) }, { "source", Master.SourceOf(knob) }, { "agrees", running.Count == 0 ? null : (object)agrees },
                };
            }
            return result;
        }

        /// A secret is hidden under its own name, and wherever $(...) has copied it.
        string Shown(string knob)
        {
            var secrets = Master.Matching(SecretName).Where(name => !Regex.IsMatch(Master[name], @"(?i)^(true|false|[tf01])\z")).ToList();
            bool isSecret = secrets.Contains(knob, Paths.Comparer) || SecretShape.IsMatch(Master[knob])
                || secrets.Select(name => Master[name].Trim('"')).Any(secret => secret.Length >= 6 && Master[knob].Contains(secret));
            return isSecret ? Hidden : Master[knob];
        }
    }
}
