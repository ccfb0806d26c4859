// What the administrator has told us to leave alone. As _core/exclusions.py, but nothing here minds letter case.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;

namespace Poolkeeper
{
    public class Exclusion
    {
        static readonly string[] Keys = { "owner", "slot", "command", "path" };
        readonly List<KeyValuePair<string, string>> patterns;
        public readonly string Reason;
        public readonly DateTime? Until;

        public Exclusion(Options rule)
        {
            patterns = Keys.Where(rule.Has).Select(key => new KeyValuePair<string, string>(key, rule.Word(key))).ToList();
            Reason = rule.Word("reason") ?? "";
            Until = rule.Day("until", " in exclude");
            if (patterns.Count == 0 || patterns.Any(pattern => pattern.Value == ""))
                throw Options.Refuse("exclude", Words, "rules with a pattern for at least one of " + string.Join(", ", Keys));
            // A mixed inventory shares its rules, so a Linux path is no mistake.
            if (rule.Has("path") && !Regex.IsMatch(rule.Word("path"), @"^([A-Za-z]:[\\/]|[/*]|\\\\)"))
                throw Options.Refuse("exclude", rule.Word("path"), @"path patterns that start with a drive, such as C:\, or with *");
        }

        public string Words
        {
            get { return string.Join(" and ", patterns.Select(pattern => pattern.Key + " " + pattern.Value)); }
        }

        public bool Protects(Finding finding)
        {
            return !(Until < DateTime.Today) && patterns.All(pattern => Matches(finding, pattern.Key, pattern.Value));
        }

        static bool Matches(Finding finding, string key, string pattern)
        {
            switch (key)
            {
                case "owner": return finding.Owner != null && Like(finding.Owner, Bare(pattern));
                case "slot": return finding.Slots.Any(slot => Like(slot, Bare(pattern)));
                case "command": return finding.Commands.SelectMany(Forms).Any(form => Like(form, pattern));
                default: return finding.Paths.Any(path => Covers(Paths.Normal(pattern), path));
            }
        }

        /// Without DOMAIN\ or @host. Matching too much only spares more.
        static string Bare(string name)
        {
            string bare = Paths.Name(name).Split('@')[0];
            return bare == "" ? "*" : bare;
        }

        static IEnumerable<string> Forms(string command)
        {
            string program = Regex.Match(command, "^(?:\"(?<it>[^\"]*)|(?<it>\\S*))").Groups["it"].Value, name = Paths.Name(program);
            return new[] { command, program, name, Regex.Replace(name, @"\.[eE][xX][eE]\z", "") };
        }

        /// A path protects what lies below it, and whatever would take it along.
        static bool Covers(string wanted, string path)
        {
            return Paths.Upwards(path).Any(above => Like(above, wanted))
                || Paths.Upwards(wanted).Any(above => Paths.Name(above).IndexOfAny(new[] { '*', '?' }) < 0 && Like(path, above));
        }

        /// Text pasted from a report matches too, even with brackets or escapes in it.
        public static bool Like(string text, string pattern)
        {
            if (Paths.Same(text, pattern) || Paths.Same(Text.Printable(text), pattern)) return true;
            string expression = Regex.Replace(pattern, @"\*+|\[(!?)(.[^\]]*)\]|.", ShellPart, RegexOptions.Singleline);
            try
            {
                return Regex.IsMatch(text, "^" + expression + @"\z", RegexOptions.IgnoreCase | RegexOptions.CultureInvariant | RegexOptions.Singleline);
            }
            catch (ArgumentException) { return false; } // a range such as [z-a] matches nothing
        }

        static string ShellPart(Match part)
        {
            if (part.Groups[2].Success)
                return (part.Groups[1].Length > 0 ? "[^" : "[") + Regex.Replace(part.Groups[2].Value, @"[\\\[\]^]", @"\$0") + "]";
            return part.Value[0] == '*' ? ".*" : part.Value == "?" ? "." : Regex.Escape(part.Value);
        }
    }
}
