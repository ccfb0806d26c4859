// The one file that the collection owns in LOCAL_CONFIG_DIR. The controller decides what is done with it.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;
using System.Text.RegularExpressions;

namespace Poolkeeper
{
    public class ConfigFile
    {
        readonly IMachine machine;
        readonly Installation condor;
        readonly string[] folders;
        readonly string main, path, mark;

        /// `found` is the path that this run has read. Once that file is removed, a new search could end elsewhere.
        public ConfigFile(IMachine machine, Installation condor, string name, string found)
        {
            this.machine = machine;
            this.condor = condor;
            if (!Regex.IsMatch(name ?? "", @"^\w[\w.-]*\z")) throw Options.Refuse("name", name, "a file's name without its folder");
            main = condor.MainFile();
            mark = Path.Combine(machine.OwnFolder, "log", "unfinished-" + name);
            // Those that the main file names are read first, and can be told even if a file in them is broken.
            string[] first = null, last = { };
            WithMain(scratch => "LOCAL_CONFIG_DIR_EXCLUDE_REGEXP = .*\nLOCAL_CONFIG_FILE =", (trial, scratch) => first = Folders(trial));
            Sweep.TroubleIn(() => last = Folders(null));
            folders = first.Any() ? first : last;
            string folder = folders.Concat(last).LastOrDefault(one => Paths.Join(one, name) == found)
                ?? folders.Concat(last).LastOrDefault(one => Exists(Paths.Join(one, name))) ?? folders.LastOrDefault(Exists);
            // The installer names a folder and does not make it.
            if (folder == null && folders.Length == 1 && Exists(Paths.Parent(folders[0]))) folder = folders[0];
            if (folder == null) throw new PoolkeeperError("LOCAL_CONFIG_DIR in " + main + " names no folder that exists. Make or name one.");
            path = Paths.Join(folder, name);
        }

        string Current { get { return Exists(path) ? Encoding.UTF8.GetString(Bytes(path)) : ""; } }

        public Map Read()
        {
            return new Map { { "path", path }, { "exists", Exists(path) }, { "text", Current }, { "is_unfinished", File.Exists(mark) } };
        }

        /// Runs the commands with this text in a copy of our file's folder, and gives the real folder in their answers.
        public List<Map> Preview(string text, List<Options> commands)
        {
            string real = Paths.Parent(path);
            List<Map> answers = null;
            WithMain(scratch => "LOCAL_CONFIG_DIR = " + string.Join(", ", folders.Union(new[] { real }).Select(one => one == real ? scratch : one)), (trial, scratch) =>
            {
                foreach (string file in Neighbours().Where(one => !Paths.Same(one, path))) machine.Files.Write(Paths.Join(scratch, Paths.Name(file)), Bytes(file));
                machine.Files.Write(Paths.Join(scratch, Paths.Name(path)), Encoding.UTF8.GetBytes(text));
                answers = commands.Select(command => condor.Answer(command, trial, said => said.Replace(scratch, real))).ToList();
            });
            return answers;
        }

        public void Write(string text, string replaces)
        {
            using (new HostState(machine).TakeLock("configure.lock", condor.Timeout))
            {
                if (Current != replaces) throw new PoolkeeperError("another run or a person has changed " + path + " meanwhile. Run this again");
                // Below C:\ any user could write to it, and so run programs as SYSTEM. But everybody's tools must read it.
                if (!Exists(Paths.Parent(path))) machine.MakePrivateFolder(Paths.Parent(path), true);
                if (text != "") machine.Files.Write(path, Encoding.UTF8.GetBytes(text));
                else if (Exists(path)) using (var file = machine.Files.Open(path, Purpose.RemoveFile)) file.Delete();
            }
        }

        public void Mark(bool isUnfinished)
        {
            if (isUnfinished) File.WriteAllText(mark, "");
            else File.Delete(mark);
        }

        /// `work` gets a main file that has these further lines, and an empty folder.
        void WithMain(Func<string, string> lines, Action<string, string> work)
        {
            string top = Paths.Join(machine.Files.Resolve(machine.TempFolder), "poolkeeper-" + Guid.NewGuid().ToString("N"));
            string trial = Paths.Join(top, "main"), scratch = Paths.Join(top, "config");
            machine.MakePrivateFolder(top, false);
            try
            {
                machine.MakePrivateFolder(scratch, false);
                machine.Files.Write(trial, Encoding.UTF8.GetBytes(Text.Format("CONFIG_ROOT = {0}\ninclude : {1}\n{2}\n", Paths.Parent(main), main, lines(scratch))));
                work(trial, scratch);
            }
            finally { using (var held = Trees.OpenHere(machine.Files, top, Purpose.RemoveFolder)) Trees.Remove(machine.Files, held, top, false); }
        }

        string[] Folders(string trial)
        {
            var environment = new Dictionary<string, string> { { "CONDOR_CONFIG", trial ?? main } };
            return new Config(condor.RunWith(environment, "condor_config_val", "-dump", "-expand", "LOCAL_CONFIG_DIR")).Words("LOCAL_CONFIG_DIR").Select(Paths.Normal).ToArray();
        }

        IEnumerable<string> Neighbours()
        {
            string folder = Paths.Parent(path), resolved = machine.Files.Resolve(folder);
            var files = resolved == null ? new List<FileFacts>() : Trees.Children(machine.Files, resolved);
            return files.Where(file => !file.IsFolder && file.Name[0] != '.').Select(file => Paths.Join(folder, file.Name));
        }

        bool Exists(string file) { return machine.Files.Resolve(file) != null; }

        byte[] Bytes(string file)
        {
            using (var stream = machine.Files.Read(file))
            using (var bytes = new MemoryStream())
            {
                stream.CopyTo(bytes);
                return bytes.ToArray();
            }
        }
    }
}
