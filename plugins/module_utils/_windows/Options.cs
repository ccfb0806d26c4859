// Option values as people type them, read as _core/values.py reads them. tests/policy_cases.yml holds both to that.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text.RegularExpressions;

namespace Poolkeeper
{
    public class Options
    {
        const double Longest = 100 * 365 * 86400.0;
        readonly IDictionary given;

        public Options(object given)
        {
            this.given = (IDictionary)given ?? new Hashtable();
        }

        object this[string name] { get { return Unwrapped(given[name]); } }

        /// What has passed through a PowerShell pipeline comes in a wrapper.
        static object Unwrapped(object value)
        {
            return value != null && value.GetType().Name == "PSObject" ? value.GetType().GetProperty("BaseObject").GetValue(value) : value;
        }

        public static PoolkeeperError Refuse(string name, object value, string accepted)
        {
            return new PoolkeeperError(Text.Format("{0} accepts {1}; got '{2}'", name, accepted, value));
        }

        public IEnumerable<string> Names { get { return given.Keys.Cast<object>().Select(name => name.ToString()); } }
        public bool Has(string name) { return given.Contains(name) && this[name] != null; }
        public Options Section(string name) { return new Options(Has(name) ? this[name] : null); }
        public bool Flag(string name) { return Has(name) && (bool)this[name]; }
        public string Word(string name) { return Has(name) ? Text.Format("{0}", this[name]).Trim() : null; }
        public string Verbatim(string name) { return Has(name) ? this[name].ToString() : null; }

        public Map AsMap()
        {
            var map = new Map();
            foreach (string name in Names) map[name] = this[name] is IDictionary ? Section(name).AsMap() : this[name] is IList ? (object)Words(name) : Verbatim(name);
            return map;
        }

        public List<object> Items(string name)
        {
            return Has(name) ? ((IEnumerable)this[name]).Cast<object>().Select(Unwrapped).ToList() : new List<object>();
        }

        public List<string> Words(string name)
        {
            return Items(name).Select(item => Text.Format("{0}", item).Trim(' ', '\t', '\r', '\n', '\uFEFF')).Where(word => word != "").ToList();
        }

        /// Null if it is not given. An empty list must not pass for no limit, and `alice bob` may be one name or two.
        public List<string> Patterns(string name)
        {
            if (!Has(name)) return null;
            var words = Words(name);
            if (words.Count > 0 && words.All(word => Regex.IsMatch(word, @"^[^@\s]+(@[^@\s]+)*\z"))) return words;
            throw Refuse(name, string.Join(",", words), "one or more names or shell patterns, with commas between them and no spaces");
        }

        /// NaN for what is no duration.
        double Seconds(string name)
        {
            var match = Regex.Match((Word(name) ?? "").ToLowerInvariant(), @"^([0-9]+(?:\.[0-9]+)?)[ \t-\r]*(?:(m)in|([smhdw]?))\z");
            double number;
            if (!double.TryParse(match.Groups[1].Value, NumberStyles.Float, CultureInfo.InvariantCulture, out number)) return double.NaN;
            double seconds = number * new[] { 1, 60, 3600, 86400, 604800 }["smhdw".IndexOf(match.Result("$2$3"), StringComparison.Ordinal)];
            return seconds <= Longest ? seconds : double.NaN;
        }

        public double Duration(string name)
        {
            if (double.IsNaN(Seconds(name))) throw Refuse(name, Word(name), "a duration such as 0, 90s, 30m, 12h or 7d");
            return Seconds(name);
        }

        /// Whoever writes 7 for an age means days, and 6M months. As seconds and minutes they would protect nothing.
        public double Age(string name)
        {
            double seconds = Seconds(name);
            if (double.IsNaN(seconds) || (seconds > 0 && Regex.IsMatch(Word(name), @"[0-9M]\z")))
                throw Refuse(name, Word(name), "a duration with a clear unit, such as 90s, 30min, 12h, 7d or 26w, or 0");
            return seconds;
        }

        public double TimeLimit(string name)
        {
            double seconds = Duration(name);
            if (seconds <= 0 || seconds > 86400) throw Refuse(name, Word(name), "a duration above 0 and up to a day, such as 90s or 15m");
            return seconds;
        }

        public int Count(string name)
        {
            if (!Regex.IsMatch(Word(name) ?? "", @"^[0-9]{1,18}\z")) throw Refuse(name, Word(name), "a whole number, 0 or more");
            return (int)Math.Min(long.Parse(Word(name), CultureInfo.InvariantCulture), int.MaxValue);
        }

        public double Percent(string name)
        {
            double number;
            bool isNumber = double.TryParse(Regex.Replace(Word(name) ?? "", @"%\z", ""), NumberStyles.Float, CultureInfo.InvariantCulture, out number);
            if (!isNumber || !(number >= 0 && number <= 100)) throw Refuse(name, Word(name), "a percentage from 0 to 100");
            return number;
        }

        /// Only with the year first: 01/02/2027 is two different days.
        public DateTime? Day(string name, string within = "")
        {
            if (string.IsNullOrEmpty(Word(name))) return null;
            var match = Regex.Match(Word(name), @"^([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})(?:[T ][0-9]{1,2}:.*)?\z");
            DateTime day;
            if (match.Success && DateTime.TryParseExact(match.Result("$1-$2-$3"), "yyyy-M-d", CultureInfo.InvariantCulture, DateTimeStyles.None, out day))
                return day;
            throw Refuse(name + within, Word(name), "a date with the year first, such as 2027-01-31");
        }

        public string AbsolutePath(string name)
        {
            if (!Has(name)) return null;
            string path = Paths.Normal(Word(name));
            if (!Paths.IsOnDrive(path) && !path.StartsWith(@"\\", StringComparison.Ordinal))
                throw Refuse(name, Word(name), @"an absolute Windows path, such as C:\condor\bin");
            return path;
        }
    }
}
