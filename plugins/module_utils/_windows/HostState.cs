// The collection's own files on a host: the marker that switches cleaning off, the lock and the journal.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Text;
using System.Threading;

namespace Poolkeeper
{
    public class HostState
    {
        const int JournalFormat = 1, NoteLength = 200;
        readonly IMachine machine;
        readonly Options run;
        public readonly string RunId;

        /// A task that is part of no run is a run of its own.
        public HostState(IMachine machine, Options run = null)
        {
            this.run = run ?? new Options(null);
            RunId = Told("id") ?? Guid.NewGuid().ToString("N").Substring(0, 16);
            this.machine = machine;
        }

        public string Marker { get { return Path.Combine(machine.OwnFolder, "no-cleaning"); } }

        /// The note in the marker, or null if there is no marker. One that cannot be read still counts.
        public string SwitchedOff()
        {
            // Notepad adds an extension, and Explorer hides it.
            string path = new[] { Marker, Marker + ".txt" }.FirstOrDefault(one => File.Exists(one) || Directory.Exists(one));
            if (path == null) return null;
            var note = new char[8 * NoteLength];
            int length = 0;
            try { using (var reader = new StreamReader(path)) length = reader.ReadBlock(note, 0, note.Length); }
            catch (IOException) { }
            catch (UnauthorizedAccessException) { }
            string text = Text.Printable(Text.Shortened(Text.OneLine(new string(note, 0, length)), NoteLength));
            return text == "" ? "no reason given" : text;
        }

        /// Windows frees the lock of a run that is killed.
        public IDisposable TakeLock(string name, double patience)
        {
            string path = PrivateFile(name);
            for (var waited = Stopwatch.StartNew(); ; Thread.Sleep(200))
            {
                try { return new FileStream(path, FileMode.OpenOrCreate, FileAccess.ReadWrite, FileShare.None); }
                catch (IOException)
                {
                    if (waited.Elapsed.TotalSeconds > patience)
                        throw new PoolkeeperError(Text.Format("Another run has held {0} for more than {1} s.", path, patience));
                }
            }
        }

        public void Journal(string step, IEnumerable<Finding> findings)
        {
            Journal(step, findings.Select(finding => finding.AsResult(machine.Name)).ToArray());
        }

        /// One JSON object for each line, as on Linux. Returns once they are on disk.
        public void Journal(string step, params Map[] entries)
        {
            using (var file = new FileStream(PrivateFile("journal.jsonl"), FileMode.OpenOrCreate, FileAccess.ReadWrite, FileShare.ReadWrite))
            {
                if (file.Length > 0)
                {
                    file.Seek(-1, SeekOrigin.End);
                    if (file.ReadByte() != '\n') file.WriteByte((byte)'\n'); // a run was killed in mid-line
                }
                string now = Text.Format("{0:s}+00:00", DateTime.UtcNow);
                foreach (var fields in entries)
                {
                    var entry = new Map { { "format_version", JournalFormat }, { "time", now }, { "run", RunId } };
                    entry["operator"] = Told("operator") ?? Environment.UserName;
                    foreach (string key in new[] { "awx_job", "plan" }) entry[key] = Told(key);
                    entry["event"] = step;
                    foreach (var field in fields) entry.Add(field.Key, field.Value);
                    byte[] line = Encoding.ASCII.GetBytes(Text.Json(entry) + "\n");
                    file.Write(line, 0, line.Length);
                }
                file.Flush(true);
            }
        }

        string Told(string key)
        {
            return string.IsNullOrEmpty(run.Word(key)) ? null : run.Word(key);
        }

        string PrivateFile(string name)
        {
            string folder = Path.Combine(machine.OwnFolder, "log");
            machine.MakePrivateFolder(folder, false);
            return Path.Combine(folder, name);
        }
    }
}
