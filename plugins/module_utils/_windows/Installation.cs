// The HTCondor that is installed on this host: its programs and its configuration.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;

namespace Poolkeeper
{
    /// Knob values from `condor_config_val -dump -expand`. Names ignore case, and an empty value is no value.
    public class Config
    {
        public readonly string Dump;
        readonly Dictionary<string, string> values = new Dictionary<string, string>(StringComparer.OrdinalIgnoreCase);

        public Config(string dump)
        {
            Dump = dump;
            foreach (Match line in Regex.Matches(dump, @"^([^\s#=]+) =(.*)$", RegexOptions.Multiline))
                values[line.Groups[1].Value] = line.Groups[2].Value.Trim();
        }

        public string this[string knob] { get { return values.ContainsKey(knob) ? values[knob] : ""; } }

        public string[] Words(string knob)
        {
            return this[knob].Split(new[] { ' ', '\t', ',' }, StringSplitOptions.RemoveEmptyEntries);
        }

        /// Null for an expression or no value, so that each caller picks its own safe side.
        public bool? Flag(string knob)
        {
            string value = this[knob].ToLowerInvariant();
            if (new[] { "true", "t", "1" }.Contains(value)) return true;
            return new[] { "false", "f", "0" }.Contains(value) ? false : (bool?)null;
        }

        /// The knobs that have a value and whose whole name matches.
        public List<string> Matching(string pattern)
        {
            return values.Keys.Where(knob => values[knob] != "" && Regex.IsMatch(knob.ToUpperInvariant(), "^(?:" + pattern + @")\z")).ToList();
        }
    }

    public class Installation
    {
        public readonly double Timeout;
        readonly IMachine machine;
        readonly string configFile;
        readonly Lazy<string> folder;
        readonly ConcurrentDictionary<string, Lazy<Config>> configs = new ConcurrentDictionary<string, Lazy<Config>>();

        public Installation(IMachine machine, Options options)
        {
            this.machine = machine;
            Timeout = options.TimeLimit("timeout");
            configFile = options.AbsolutePath("config_file");
            string named = options.AbsolutePath("bin_dir");
            folder = new Lazy<string>(() => new[] { named }
                .Concat(machine.ProgramFolders().Select(Paths.Normal).Where(Paths.IsOnDrive))
                .FirstOrDefault(one => one != null && machine.Files.Resolve(Paths.Join(one, "condor_config_val.exe")) != null));
        }

        public bool Exists { get { return folder.Value != null; } }
        public bool Executes { get { return Exists && ConfigOf("STARTD").Words("DAEMON_LIST").Contains("STARTD", Paths.Comparer); } }

        /// The configuration as a daemon of that type sees it, read once.
        public Config ConfigOf(string subsystem)
        {
            return configs.GetOrAdd(subsystem, new Lazy<Config>(() =>
            {
                var config = new Config(Run("condor_config_val", "-subsystem", subsystem, "-dump", "-expand"));
                if (config["DAEMON_LIST"] == "") throw new PoolkeeperError("condor_config_val printed no configuration");
                return config;
            })).Value;
        }

        /// The main file first.
        public List<string> ConfigFiles()
        {
            return Run("condor_config_val", "-config").Split('\n').Select(line => line.Trim())
                .Where(line => Paths.IsOnDrive(line) || line.StartsWith(@"\\", StringComparison.Ordinal)).Select(Paths.Normal).ToList();
        }

        public string Run(string program, params string[] arguments)
        {
            return RunWith(new Dictionary<string, string>(), program, arguments);
        }

        public string RunWith(Dictionary<string, string> environment, string program, params string[] arguments)
        {
            if (!Exists) throw new PoolkeeperError("HTCondor is not installed: condor_config_val.exe was not found. If it is, set bin_dir");
            if (configFile != null && !environment.ContainsKey("CONDOR_CONFIG")) environment["CONDOR_CONFIG"] = configFile;
            var result = machine.Run(Paths.Join(folder.Value, program + ".exe"), arguments, environment, Timeout);
            if (result.Status == 0) return result.Output;
            string said = Text.Shortened(Text.OneLine(result.Errors.Trim() == "" ? result.Output : result.Errors), 400);
            throw new PoolkeeperError(Text.Format("{0} ended with status {1}: {2}", program, result.Status, said));
        }

        /// From the daemon's own address file.
        public string AddressOf(string subsystem)
        {
            string path = Paths.Normal(ConfigOf("STARTD")[subsystem + "_ADDRESS_FILE"]);
            if (path == "") throw new PoolkeeperError(subsystem + "_ADDRESS_FILE is not set");
            using (var reader = new System.IO.StreamReader(machine.Files.Read(path)))
            {
                string address = (reader.ReadLine() ?? "").Trim();
                if (!Regex.IsMatch(address, @"^<\S+>\z")) throw new PoolkeeperError(path + " holds no address");
                return address;
            }
        }
    }
}
