// Values as people read them, in the words of _core/text.py. Job owners choose names, so none is passed on raw.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Security.Cryptography;
using System.Text;
using System.Text.RegularExpressions;

namespace Poolkeeper
{
    /// A JSON object.
    public class Map : Dictionary<string, object>
    {
        public Map() { }
        public Map(Map copied) : base(copied) { }
    }

    public static class Text
    {
        static readonly Regex Unprintable = new Regex(@"[\uD800-\uDBFF][\uDC00-\uDFFF]|[\p{C}\p{Z}-[ ]]");

        public static string Format(string format, params object[] values)
        {
            return string.Format(CultureInfo.InvariantCulture, format, values);
        }

        public static string Printable(string text)
        {
            return Unprintable.Replace(text, match => match.Length == 2 ? match.Value : Escape(match.Value[0]));
        }

        static string Escape(char letter)
        {
            int known = "\t\n\r".IndexOf(letter);
            return known >= 0 ? @"\" + "tnr"[known] : Format(letter < 256 ? @"\x{0:x2}" : @"\u{0:x4}", (int)letter);
        }

        public static object AllPrintable(object value)
        {
            if (value is string) return Printable((string)value);
            if (value is Map)
            {
                var map = new Map();
                foreach (var pair in (Map)value) map[Printable(pair.Key)] = AllPrintable(pair.Value);
                return map;
            }
            return value is IEnumerable ? ((IEnumerable)value).Cast<object>().Select(AllPrintable).ToList() : value;
        }

        public static string Shortened(string text, int length)
        {
            return text.Length <= length ? text : text.Substring(0, length - 3) + "...";
        }

        public static string OneLine(string text)
        {
            return Regex.Replace(text, @"\s+", " ").Trim();
        }

        public static string Counted(long count, string noun, string plural = null)
        {
            return Format("{0:N0} {1}", count, count == 1 ? noun : plural ?? noun + "s");
        }

        public static string Span(double seconds)
        {
            if (seconds >= 86400) return Format("{0:0.#} d", seconds / 86400);
            if (seconds >= 3600) return Format("{0:0.#} h", seconds / 3600);
            return seconds >= 60 ? Format("{0:0.#} min", seconds / 60) : Format("{0:0.#} s", seconds);
        }

        public static string StableId(params object[] identity)
        {
            using (var hash = SHA256.Create())
                return string.Concat(hash.ComputeHash(Encoding.ASCII.GetBytes(Json(identity))).Take(8).Select(one => one.ToString("x2")));
        }

        /// ASCII only. The JSON libraries of the two .NETs have nothing in common, and PowerShell's needs its own thread.
        public static string Json(object value)
        {
            if (value == null) return "null";
            if (value is bool) return (bool)value ? "true" : "false";
            if (value is string)
                return "\"" + Regex.Replace((string)value, @"[""\\]|[^ -~]", JsonEscape) + "\"";
            if (value is Map) return "{" + string.Join(", ", ((Map)value).Select(pair => Json(pair.Key) + ": " + Json(pair.Value))) + "}";
            if (value is IEnumerable) return "[" + string.Join(", ", ((IEnumerable)value).Cast<object>().Select(Json)) + "]";
            return Format("{0}", value);
        }

        static string JsonEscape(Match letter)
        {
            return letter.Value == "\"" || letter.Value == @"\" ? @"\" + letter.Value : Format(@"\u{0:x4}", (int)letter.Value[0]);
        }
    }
}
