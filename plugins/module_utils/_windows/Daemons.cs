// The daemons of this HTCondor that run, each asked at its own address.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;

namespace Poolkeeper
{
    public class Daemon
    {
        public string Name, Address, Pid;
    }

    public static class Daemons
    {
        /// Those that matter to jobs and have an address of their own. The master is first; none if it is stopped.
        public static List<Daemon> Running(IMachine machine, Installation condor)
        {
            var names = machine.Processes.List().Select(process => process.Name).ToList();
            var running = new[] { "MASTER", "STARTD", "SCHEDD" }.Where(name => names.Contains("condor_" + name + ".exe", Paths.Comparer)).ToList();
            if (running.Count > 0 && running[0] != "MASTER") throw new PoolkeeperError(running[0] + " runs without a master");
            return running.Select(name =>
            {
                string address = condor.AddressOf(name);
                return new Daemon { Name = name, Address = address, Pid = Ask(condor, address, new string[0], "-expand")["PID"] };
            }).ToList();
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

        /// The first knob that the daemon does not hold as the files have it, or null.
        public static string Stale(Installation condor, Daemon daemon, List<string> knobs)
        {
            IEnumerable<string> stale = knobs;
            // A value with $(PID) or $RANDOM_INTEGER() in it agrees only before it is expanded.
            foreach (var options in new[] { new[] { "-expand" }, new string[0] })
            {
                var held = Ask(condor, daemon.Address, knobs, options);
                if (held["PID"] != daemon.Pid) throw new PoolkeeperError(daemon.Name + " (pid " + daemon.Pid + ") has ended; its log says why");
                var files = new Config(condor.Run("condor_config_val", new[] { "-subsystem", daemon.Name, "-dump" }.Concat(options).ToArray()));
                stale = stale.Where(knob => held[knob] != files[knob]).ToList();
                if (!stale.Any()) return null;
            }
            return stale.First();
        }
    }
}
