// All that the cleaners can see and do on a host. The Win32*.cs files implement it, and nothing else calls Windows.
// Like every .cs file here, this is C# 5 for .NET Framework 4.5: Windows PowerShell 5.1 compiles it on the host.
using System;
using System.Collections.Generic;

namespace Poolkeeper
{
    /// A failure whose message is written for the administrator.
    public class PoolkeeperError : Exception
    {
        public PoolkeeperError(string message) : base(message) { }
    }

    public class HostError : PoolkeeperError
    {
        public const int AccessDenied = 5, SharingViolation = 32, LockViolation = 33;
        public readonly int Code;
        public readonly string Path;

        public HostError(int code, string path, string words)
            : base(string.Format("{0}: {1} (Win32 error {2})", Text.Shortened(path, 300), words.Trim().TrimEnd('.'), code))
        {
            Code = code;
            Path = path;
        }

        public bool IsMissing { get { return Code == 2 || Code == 3; } }
        public bool IsLock { get { return Code == SharingViolation || Code == LockViolation; } }
    }

    public class FileFacts
    {
        public string Name;
        public bool IsFolder, IsLink;
        public uint ReparseTag; // what kind of link; 0 for none
        public long Bytes;
        public DateTime Changed; // the later of creation and last write, in UTC
    }

    public enum Purpose
    {
        Inspect, // attributes and ACL only, which gets in nobody's way
        List,
        Probe, // fails if another process writes to the file or keeps it from being deleted
        RemoveFile, // or link
        RemoveFolder, // while it is open, nobody can rename or replace it
    }

    /// An open file, folder or link. A link is opened itself, never its target.
    public interface IEntry : IDisposable
    {
        FileFacts Facts { get; }
        string Identity { get; }
        string FinalPath { get; }
        List<FileFacts> Children();
        List<string> Trustees(); // the SIDs that the ACL grants something to
        string Owner();
        void Delete();
    }

    public interface IFiles
    {
        IEntry Open(string path, Purpose purpose);
        string Resolve(string path); // with links and short names worked out; null if that cannot be done
        List<int> Holders(IList<string> files); // no folders, at which Restart Manager fails
        System.IO.Stream Read(string path); // beside a daemon that writes or rotates it
        void Write(string path, byte[] bytes); // in one step, so that no reader sees a part
        long[] Space(string path); // free and total bytes
    }

    public class ProcessFacts
    {
        public int Pid, ParentPid;
        public string Name;
        public string Sid, Logon; // null where they could not be read
        public DateTime? Started;
        public long MemoryBytes;
        public double CpuSeconds;
    }

    public interface IProcesses
    {
        List<ProcessFacts> List();
        string CommandLine(ProcessFacts process); // null if it cannot be read
        bool End(ProcessFacts process); // false if that very process is no longer there
    }

    public class Account
    {
        public string Name, Sid, Comment;
    }

    public class ProfileKey
    {
        public string Name; // a SID, perhaps with .bak
        public string Folder; // null if it names none
        public DateTime Written;
        public DateTime? Used;
    }

    public class ProgramResult
    {
        public int Status;
        public string Output, Errors;
    }

    public interface IMachine
    {
        string Name { get; }
        string Sid { get; }
        string OwnSid { get; }
        bool IsAdministrator { get; }
        bool IsInDomain { get; }
        IFiles Files { get; }
        IProcesses Processes { get; }
        List<Account> LocalAccounts();

        string ProfilesFolder();
        List<ProfileKey> ProfileKeys();
        List<string> LoadedHives();
        int UnloadHive(string name); // the Win32 error, or 0. Windows refuses while any key in it is open
        int DeleteProfile(string sid); // the Win32 error, or 0
        void DeleteProfileKey(string name);

        List<string> ProgramFolders(); // where HTCondor's programs may be
        ProgramResult Run(string program, IList<string> arguments, IDictionary<string, string> environment, double timeout);

        string OwnFolder { get; } // holds the marker, the lock and the journal
        string TempFolder { get; } // without spaces, at which HTCondor splits lists of folders
        string SystemFolder { get; }
        void MakePrivateFolder(string path, bool usersMayRead); // only administrators and SYSTEM may write
    }
}
