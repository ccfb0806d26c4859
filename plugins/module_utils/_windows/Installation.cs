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
        // A knob that only takes in one of several lines, as `A = $(B)`, is printed with no mark around its lines, and
        // those can look like assignments. Only the notes that -verbose puts under each knob show where it ends.
        const string Noted = @"^([^\s#=]+) (=|@=end$)(.*(?:\n(?! # (?:at|description): ).*)*)\n(?: # description: .*\n)? # at: (.*)";
        const string Bare = @"^([^\s#=]+) (=|@=end$)((?:\n .*)*\n@end$|.*)";

        public readonly string Dump;
        readonly Dictionary<string, string> values = new Dictionary<string, string>(StringComparer.OrdinalIgnoreCase);
        readonly Dictionary<string, string> sources = new Dictionary<string, string>(StringComparer.OrdinalIgnoreCase);
        readonly Func<string, string> evaluate;

        public Config(string dump, Func<string, string> evaluate = null)
        {
            Dump = dump;
            this.evaluate = evaluate;
            dump = dump.Replace("\r\n", "\n");
            foreach (Match entry in Regex.Matches(dump, dump.Contains("\n # at: ") ? Noted : Bare, RegexOptions.Multiline))
            {
                string value = entry.Groups[3].Value;
                if (entry.Groups[2].Value != "=") value = Regex.Replace(value, @"@end\z", "");
                values[entry.Groups[1].Value] = string.Join("\n", value.Split('\n').Select(line => line.Trim()).Where(line => line != ""));
                if (entry.Groups[4].Success) sources[entry.Groups[1].Value] = entry.Groups[4].Value.Trim();
            }
            // A dump has no line for a knob that is set only as STARTD.KNOB, although the startd sees it.
            string scope = this["SUBSYSTEM"] + ".";
            foreach (string knob in values.Keys.Where(one => one.StartsWith(scope, StringComparison.OrdinalIgnoreCase)).ToList())
                if (!values.ContainsKey(knob.Substring(scope.Length))) values[knob.Substring(scope.Length)] = values[knob];
        }

        /// A dump of a third of the size that reads the same: no notes, and each value of several lines marked.
        public string WithoutNotes()
        {
            return string.Concat(values.Select(knob => knob.Key
                + (knob.Value.Contains("\n") ? " @=end\n   " + knob.Value.Replace("\n", "\n   ") + "\n@end\n" : " = " + knob.Value + "\n")));
        }

        /// Where the knob was set; null if the dump does not say.
        public string SourceOf(string knob) { return sources.ContainsKey(knob) ? sources[knob] : null; }

        public string this[string knob] { get { return values.ContainsKey(knob) ? values[knob] : ""; } }

        public string[] Words(string knob)
        {
            return this[knob].Split(new[] { ' ', '\t', '\n', ',' }, StringSplitOptions.RemoveEmptyEntries);
        }

        /// Null for no value, or one that depends on a job or a slot, so that each caller picks its own safe side.
        public bool? Flag(string knob)
        {
            string value = this[knob].ToLowerInvariant();
            bool isConstant = Regex.IsMatch(value, @"^(?:true|false|ifthenelse\s*\(|[\d\s().,!&|<>=?:*/+-])+\z");
            if (isConstant && evaluate != null && !Regex.IsMatch(value, @"^(true|false|\d+)\z")) value = evaluate(value);
            if (value == "true" || value == "false") return value == "true";
            return Regex.IsMatch(value, @"^-?[0-9]+\z") ? value.Trim('-', '0') != "" : (bool?)null;
        }

        public bool MayBeTrue(string knob) { return this[knob] != "" && Flag(knob) != false; }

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
        public bool Executes { get { return Exists && ConfigOf("MASTER").Words("DAEMON_LIST").Contains("STARTD", Paths.Comparer); } }

        /// The configuration as a daemon of that type sees it, read once.
        public Config ConfigOf(string subsystem)
        {
            return configs.GetOrAdd(subsystem, new Lazy<Config>(() =>
            {
                string dump = RunWith(EnvironmentOf(subsystem), "condor_config_val", "-subsystem", subsystem, "-dump", "-expand", "-verbose");
                var config = new Config(dump, Evaluate);
                if (config["DAEMON_LIST"] == "") throw new PoolkeeperError("condor_config_val printed no configuration");
                return config;
            })).Value;
        }

        /// What the master adds to a daemon's environment. A starter inherits the startd's.
        Dictionary<string, string> EnvironmentOf(string subsystem)
        {
            var environment = new Dictionary<string, string>(StringComparer.OrdinalIgnoreCase);
            string value = subsystem == "MASTER" ? "" : ConfigOf("MASTER")[(subsystem == "STARTER" ? "STARTD" : subsystem) + "_ENVIRONMENT"];
            // In double quotes, blanks separate the entries and single quotes join them. A doubled quote stands for itself.
            var quoted = Regex.Match(value, "^\"(.*)\"\\z", RegexOptions.Singleline);
            var entries = !quoted.Success ? value.Split('|', '\n') : Regex.Matches(quoted.Groups[1].Value.Replace("\"\"", "\""), @"(?:[^\s']|'[^']*')+")
                .Cast<Match>().Select(word => Regex.Replace(word.Value, "'((?:[^']|'')*)'", part => part.Groups[1].Value.Replace("''", "'")));
            foreach (var pair in entries.Select(entry => entry.TrimStart().Split(new[] { '=' }, 2)).Where(pair => pair.Length == 2 && pair[0] != ""))
                environment[pair[0]] = pair[1];
            return environment;
        }

        /// By HTCondor's own parser. What it cannot evaluate comes back as it was.
        string Evaluate(string expression)
        {
            var environment = new Dictionary<string, string> { { "CONDOR_CONFIG", "ONLY_ENV" }, { "_CONDOR_POOLKEEPER", expression } };
            return RunWith(environment, "condor_config_val", "-macro", "$EVAL(POOLKEEPER)").Trim();
        }

        /// The main file first.
        public List<string> ConfigFiles()
        {
            return Run("condor_config_val", "-config").Split('\n').Select(line => line.Trim())
                .Where(line => Paths.IsOnDrive(line) || line.StartsWith(@"\\", StringComparison.Ordinal)).Select(Paths.Normal).ToList();
        }

        /// Where the configuration cannot be read, the place that the installer gives it.
        public string MainFile()
        {
            string main = null;
            Sweep.TroubleIn(() => main = ConfigFiles().FirstOrDefault());
            return main ?? configFile ?? Paths.Join(Paths.Parent(folder.Value), "condor_config");
        }

        /// To a command from the controller: its "output", or the "trouble". `main` takes the main file's place.
        public Map Answer(Options command, string main, Func<string, string> edit)
        {
            var given = command.Section("environment");
            var environment = given.Names.ToDictionary(name => name, given.Verbatim);
            if (main != null && !environment.ContainsKey("CONDOR_CONFIG")) environment["CONDOR_CONFIG"] = main;
            var words = command.Words("words");
            string output = null, trouble = Sweep.TroubleIn(() => output = RunWith(environment, words[0], words.Skip(1).ToArray()));
            return new Map { { trouble == null ? "output" : "trouble", edit(trouble ?? output) } };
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
