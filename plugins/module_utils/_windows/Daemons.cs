// The daemons of this HTCondor that run, each asked at its own address.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;

namespace Poolkeeper
{
    public class Daemon
    {
        public string Name, Address;
    }

    public static class Daemons
    {
        /// Those that matter to jobs and have an address of their own. The master is first; none if it is stopped.
        public static List<Daemon> Running(IMachine machine, Installation condor)
        {
            var names = machine.Processes.List().Select(process => process.Name).ToList();
            var running = new[] { "MASTER", "STARTD", "SCHEDD" }.Where(name => names.Contains("condor_" + name + ".exe", Paths.Comparer)).ToList();
            if (running.Count > 0 && running[0] != "MASTER") throw new PoolkeeperError(running[0] + " runs without a master");
            return running.Select(name => new Daemon { Name = name, Address = condor.AddressOf(name) }).ToList();
        }

        /// These knobs as the daemon holds them. Each costs a connection.
        public static Config Ask(Installation condor, string address, IEnumerable<string> knobs, params string[] options)
        {
            // PID keeps the pattern from being empty, which would ask for every knob. A leading ^ would mean a template.
            string pattern = "(^(" + string.Join("|", new[] { "PID" }.Concat(knobs).Select(Regex.Escape)) + ")$)";
            var held = new Config(condor.Run("condor_config_val", new[] { "-address", address, "-dump" }.Concat(options).Concat(new[] { pattern }).ToArray()));
            if (held["PID"] == "") throw new PoolkeeperError("the daemon at " + address + " gave no answer");
            return held;
        }

        public static bool AnyRuns(IMachine machine, params string[] names)
        {
            return machine.Processes.List().Any(process => names.Any(name => Paths.Same(process.Name, "condor_" + name + ".exe")));
        }

        public static bool IsService(IMachine machine)
        {
            var all = machine.Processes.List();
            return all.Any(master => Paths.Same(master.Name, "condor_master.exe") && all.Any(one => one.Pid == master.ParentPid && Paths.Same(one.Name, "services.exe")));
        }

        /// Stopping the service evicts jobs, so none may run. A schedd's jobs are its children.
        public static void Restart(IMachine machine, Installation condor)
        {
            var all = machine.Processes.List();
            bool hasJobs = all.Any(one => one.Name.StartsWith("condor_starter", StringComparison.OrdinalIgnoreCase) || (!Paths.Same(one.Name, "conhost.exe")
                && all.Any(parent => parent.Pid == one.ParentPid && Regex.IsMatch(parent.Name, @"(?i)^condor_(startd|schedd)\.exe\z")) && !Paths.Same(one.Name, "condor_procd.exe")));
            if (hasJobs && AnyRuns(machine, "master", "startd", "schedd")) throw new PoolkeeperError("Jobs are running, so the service condor was not restarted. Restart it once they have ended.");
            foreach (string verb in AnyRuns(machine, "master") ? new[] { "stop", "start" } : new[] { "start" })
                machine.Run(Paths.Join(machine.SystemFolder, "net.exe"), new[] { verb, "condor" }, new Dictionary<string, string>(), condor.Timeout);
        }
    }
}
