// Takes the place of the Win32*.cs files under PowerShell for Linux. It hands each call to played.py.
using System;
using System.Collections.Generic;
using System.IO;
using System.Text.Json;

namespace Poolkeeper
{
    public static class Line
    {
        static readonly JsonSerializerOptions Fields = new JsonSerializerOptions { IncludeFields = true };
        static StreamReader input;
        static StreamWriter output;

        public static void Connect(string folder)
        {
            input = new StreamReader(folder + "/to-powershell");
            output = new StreamWriter(new FileStream(folder + "/to-python", FileMode.Open, FileAccess.Write)) { AutoFlush = true };
        }

        public static string NextTask() { return input.ReadLine(); }
        public static void Report(string result) { output.WriteLine(JsonSerializer.Serialize(new[] { "result", result })); }
        public static void Do(params object[] call) { Ask<object>(call); }

        public static T Ask<T>(params object[] call)
        {
            lock (Fields)
            {
                output.WriteLine(JsonSerializer.Serialize(call, Fields));
                var reply = JsonDocument.Parse(input.ReadLine()).RootElement;
                if (reply[0].GetInt32() != 0) throw new HostError(reply[0].GetInt32(), reply[1].GetString(), "Refused");
                return reply[1].Deserialize<T>(Fields);
            }
        }
    }

    public class Entry : IEntry
    {
        public int Handle;
        public FileFacts Facts { get; set; }
        public string Identity { get; set; }
        public string FinalPath { get; set; }
        public List<FileFacts> Children() { return Line.Ask<List<FileFacts>>("children", Handle); }
        public List<string> Trustees() { return Line.Ask<List<string>>("trustees", Handle); }
        public string Owner() { return Line.Ask<string>("owner", Handle); }
        public void Delete() { Line.Do("delete", Handle); }
        public void Dispose() { Line.Do("close", Handle); }
    }

    public class Win32Machine : IMachine, IFiles, IProcesses
    {
        public void Dispose() { }
        public IFiles Files => this;
        public IProcesses Processes => this;
        public string Name => Line.Ask<string>("get", "name");
        public string Sid => Line.Ask<string>("get", "sid");
        public string OwnSid => Line.Ask<string>("get", "own_sid");
        public bool IsAdministrator => Line.Ask<bool>("get", "is_administrator");
        public bool IsInDomain => Line.Ask<bool>("get", "is_in_domain");
        public string OwnFolder => Line.Ask<string>("get", "own_folder");
        public string TempFolder => @"C:\windows\temp";
        public List<Account> LocalAccounts() => Line.Ask<List<Account>>("list_accounts");
        public string ProfilesFolder() => Line.Ask<string>("get", "profiles_folder");
        public List<ProfileKey> ProfileKeys() => Line.Ask<List<ProfileKey>>("list_keys");
        public List<string> LoadedHives() => Line.Ask<List<string>>("get", "hives");
        public int UnloadHive(string name) => Line.Ask<int>("unload_hive", name);
        public int DeleteProfile(string sid) => Line.Ask<int>("delete_profile", sid);
        public void DeleteProfileKey(string name) => Line.Do("delete_key", name);
        public List<string> ProgramFolders() => new List<string> { @"C:\condor\bin" };
        public void MakePrivateFolder(string path, bool usersMayRead) => Line.Do(usersMayRead ? "make_public_folder" : "make_folder", path);
        public string SystemFolder => @"C:\windows\system32";
        public IEntry Open(string path, Purpose purpose) => Line.Ask<Entry>("open", path, purpose.ToString());
        public string Resolve(string path) => Line.Ask<string>("resolve", path);
        public List<int> Holders(IList<string> files) => Line.Ask<List<int>>("holders", files);
        public Stream Read(string path) => new MemoryStream(Line.Ask<byte[]>("read", path));
        public void Write(string path, byte[] bytes) => Line.Do("write", path, bytes);
        public long[] Space(string path) => Line.Ask<long[]>("space", path);
        public List<ProcessFacts> List() => Line.Ask<List<ProcessFacts>>("list_processes");
        public string CommandLine(ProcessFacts process) => Line.Ask<string>("command_line", process.Pid);
        public bool End(ProcessFacts process) => Line.Ask<bool>("end", process.Pid);

        public ProgramResult Run(string program, IList<string> arguments, IDictionary<string, string> environment, double timeout)
            => Line.Ask<ProgramResult>("run", program, arguments, environment);
    }
}
