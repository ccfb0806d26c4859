// What each module does. Nothing here or below knows Ansible.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;

namespace Poolkeeper
{
    public class Steps
    {
        // Lost processes are often what holds a profile, so they go first.
        static readonly string[] Kinds = { OrphanJudge.Kind, ProfileJudge.Kind, ExecuteDirs.Kind };
        readonly IMachine machine;
        readonly Options options;
        readonly Installation condor;
        readonly bool checkMode;

        public Steps(IMachine machine, IDictionary parameters, bool checkMode)
        {
            this.machine = machine;
            this.checkMode = checkMode;
            options = new Options(parameters);
            condor = new Installation(machine, options);
        }

        public Map CleanProfiles() { return Clean(ProfileJudge.Kind); }
        public Map CleanOrphans() { return Clean(OrphanJudge.Kind); }

        public Map GatherFacts()
        {
            return new Map { { "ansible_facts", new Map { { "condor", new Facts(machine, condor, options).Gather() } } } };
        }

        /// The host's part in win_condor_config. The controller judges between its steps.
        public Map Configure()
        {
            if (!machine.IsAdministrator) throw new PoolkeeperError("Configuring HTCondor needs an administrator's account.");
            if (!condor.Exists) return new Map();
            var request = options.Section("request");
            var result = new Map();
            var commands = request.Items("commands").Select(one => new Options(one)).ToList();
            Func<ConfigFile> file = () => new ConfigFile(machine, condor, request.Word("name"), request.Verbatim("path"));
            string step = request.Word("do"), text = request.Verbatim("text");
            if (step == "read")
            {
                result = file().Read();
                result["machine"] = machine.Name;
                result["accounts"] = machine.LocalAccounts().Select(account => account.Name).ToList();
                result["is_service"] = Daemons.IsService(machine);
            }
            else if (step == "run") result["answers"] = text != null ? file().Preview(text, commands) : commands.Select(one => condor.Answer(one, null, said => said)).ToList();
            else if (step == "try_logs") result["are_usable"] = request.Words("paths").Select(Paths.Normal).Select(IsUsableLog).ToList();
            else if (checkMode) throw new PoolkeeperError("The step " + step + " has no check mode.");
            else if (step == "write") file().Write(text, request.Verbatim("replaces"));
            else if (step == "restart") Daemons.Restart(machine, condor);
            else
            {
                new HostState(machine, options.Section("run")).Journal(request.Word("event"), request.Section("journal").AsMap());
                file().Mark(request.Flag("is_unfinished"));
            }
            result["has_master"] = Daemons.AnyRuns(machine, "master", "startd", "schedd");
            return result;
        }

        bool IsUsableLog(string path)
        {
            if (!Paths.IsOnDrive(path)) return true;
            if (machine.Files.Resolve(path) == null) return machine.Files.Resolve(Paths.Parent(path)) != null;
            using (var entry = machine.Files.Open(path, Purpose.Inspect)) return !entry.Facts.IsFolder;
        }

        /// The step `survey` of a run over the pool. It changes nothing.
        public Map Survey()
        {
            var kinds = options.Section("kinds");
            var result = new Map { { "host", machine.Name }, { "switched_off", new HostState(machine).SwitchedOff() }, { "installed", condor.Exists } };
            bool executes = condor.Exists; // if the configuration cannot be read, each look says so
            Sweep.TroubleIn(() =>
            {
                if (condor.Exists) result["config"] = condor.ConfigOf("STARTD").WithoutNotes();
                executes = condor.Executes;
            });
            var sweep = SweepOf(Kinds.Where(kind => kinds.Has(kind) && (kind != ExecuteDirs.Kind || executes)), kinds.Section);
            sweep.Find();
            result["kinds"] = ByKind(sweep);
            var observations = new Observations(machine, condor);
            if (executes && kinds.Has("log_fault")) result["log_fault"] = Observed(() => observations.LogLines(kinds.Section("log_fault")));
            if (executes && kinds.Has("false_suspension")) result["false_suspension"] = Observed(() => observations.Load(kinds.Section("false_suspension")));
            return result;
        }

        /// The step `clear` of a run over the pool.
        public Map Clear()
        {
            var kinds = options.Section("kinds");
            var sweep = SweepOf(Kinds.Where(kinds.Has), kinds.Section);
            sweep.Clean(options.Words("clear"), checkMode, new HashSet<string>(options.Word("seen_before").Split(' ')));
            var result = new Map { { "kinds", ByKind(sweep) } };
            Results.AddEffects(result, sweep.Kinds.Select(swept => swept.Look), options.Count("max_findings"));
            return result;
        }

        Map Clean(string kind)
        {
            int most = options.Count("max_findings");
            var sweep = SweepOf(new[] { kind }, name => options);
            sweep.Clean(new[] { kind }, checkMode, null);
            var result = Results.Of(sweep.Kinds[0].Look, machine.Name, most);
            result["run_id"] = sweep.RunId;
            Results.AddEffects(result, new[] { sweep.Kinds[0].Look }, most);
            return result;
        }

        Sweep SweepOf(IEnumerable<string> kinds, Func<string, Options> optionsOf)
        {
            return new Sweep(machine, options, kinds.Select(kind => KindOf(kind, optionsOf(kind))));
        }

        SweptKind KindOf(string kind, Options own)
        {
            string host = "";
            if (options.Has("only_slots")) Sweep.TroubleIn(() => host = condor.Exists ? condor.ConfigOf("MASTER")["FULL_HOSTNAME"] : "");
            var swept = new SweptKind { Name = kind, Policy = new Policy(options, own, host == "" ? machine.Name : host) };
            if (kind == OrphanJudge.Kind) swept.Cleaner = new OrphanCleaner(machine, condor, swept.Policy);
            else if (kind == ProfileJudge.Kind) swept.Cleaner = new ProfileCleaner(machine, condor, swept.Policy, own);
            else swept.Cleaner = new ExecuteDirs(machine, condor);
            return swept;
        }

        Map ByKind(Sweep sweep)
        {
            var byKind = new Map();
            foreach (var swept in sweep.Kinds) byKind[swept.Name] = Results.ForController(swept.Look, machine.Name, options.Count("max_findings"));
            return byKind;
        }

        Map Observed(Func<Map> observe)
        {
            Map result = null;
            string trouble = Sweep.TroubleIn(() => result = Sweep.Within(options.TimeLimit("deadline"), "looking", observe));
            return result ?? new Map { { "trouble", trouble } };
        }
    }
}
