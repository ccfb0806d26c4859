// Windows paths as text. System.IO.Path would refuse long paths and odd names under .NET Framework.
using System;
using System.Collections.Generic;
using System.Text.RegularExpressions;

namespace Poolkeeper
{
    public static class Paths
    {
        public static readonly StringComparer Comparer = StringComparer.OrdinalIgnoreCase;

        public static bool Same(string one, string other) { return Comparer.Equals(one, other); }
        public static string Join(string folder, string name) { return folder + @"\" + name; }
        public static string Name(string path) { return path.Substring(path.LastIndexOf('\\') + 1); }
        public static string Parent(string path) { return path.Substring(0, Math.Max(0, path.LastIndexOf('\\'))); }
        public static bool IsOnDrive(string path) { return Regex.IsMatch(path, @"^[A-Za-z]:([\\/]|\z)"); }

        /// The path itself, then each folder above it.
        public static IEnumerable<string> Upwards(string path)
        {
            for (; path.Trim('\\') != ""; path = Parent(path)) yield return path;
        }

        public static string WithoutPrefix(string path)
        {
            return Regex.Replace(Regex.Replace(path, @"^\\[\\?]\?\\UNC\\", @"\\"), @"^\\[\\?][?.]\\", "");
        }

        /// As Windows reads a path from the registry or a configuration file.
        public static string Normal(string path)
        {
            path = WithoutPrefix(path.Trim().Trim('"').Replace('/', '\\'));
            var parts = new List<string>();
            foreach (string part in path.Split('\\'))
            {
                if (part == ".." && parts.Count > 1) parts.RemoveAt(parts.Count - 1);
                else if (part.TrimEnd('.', ' ') != "") parts.Add(part.TrimEnd('.', ' '));
            }
            return (path.StartsWith(@"\\", StringComparison.Ordinal) ? @"\\" : "") + string.Join(@"\", parts);
        }
    }
}
