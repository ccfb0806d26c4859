// Measuring and removing a folder whose contents a job chose. No link is entered, and nothing here recurses.
using System;
using System.Collections.Generic;
using System.Linq;

namespace Poolkeeper
{
    public class Contents
    {
        public long Bytes, Files;
        public DateTime Changed;
    }

    public static class Trees
    {
        const int BadPath = 161, NotEmpty = 145;

        public static List<FileFacts> Children(IFiles files, string path)
        {
            using (var folder = OpenHere(files, path, Purpose.List))
                return LeadsAway(folder.Facts) ? new List<FileFacts>() : folder.Children();
        }

        /// Each folder is open only while it is listed, since a starter that finds its profile open deletes it.
        public static Contents Measure(IFiles files, string path, DateTime changed)
        {
            var contents = new Contents { Changed = changed };
            var horizon = DateTime.UtcNow.AddDays(1); // a file from the future would keep its folder young for ever
            for (var pending = new Stack<string>(new[] { path }); pending.Count > 0; )
            {
                string folder = pending.Pop();
                foreach (var child in Children(files, folder))
                {
                    if (child.Changed > contents.Changed && child.Changed < horizon) contents.Changed = child.Changed;
                    if (!child.IsFolder) contents.Files++;
                    if (IsEntered(child)) pending.Push(Paths.Join(folder, child.Name));
                    else if (!child.IsLink) contents.Bytes += child.Bytes;
                }
            }
            return contents;
        }

        /// The path itself if it is a file, or else the files below it, nearest first.
        public static IEnumerable<string> FilesAt(IFiles files, string path)
        {
            bool isFolder;
            using (var entry = files.Open(path, Purpose.Inspect)) isFolder = entry.Facts.IsFolder;
            if (!isFolder) yield return path;
            for (var pending = new Queue<string>(isFolder ? new[] { path } : new string[0]); pending.Count > 0; )
            {
                string folder = pending.Dequeue();
                foreach (var child in Children(files, folder))
                {
                    if (IsEntered(child)) pending.Enqueue(Paths.Join(folder, child.Name));
                    else if (!child.IsLink) yield return Paths.Join(folder, child.Name);
                }
            }
        }

        /// The folder that was judged, held so that nothing can take its place. Null if another is there now.
        public static IEntry Hold(IFiles files, string path, string identity)
        {
            var top = OpenHere(files, path, Purpose.RemoveFolder);
            if (top.Facts.IsFolder && !top.Facts.IsLink && top.Identity == identity) return top;
            top.Dispose();
            return null;
        }

        /// Fails at the first thing below `top` that is locked, or that leads elsewhere.
        public static void RequireUnlocked(IFiles files, IEntry top, string path)
        {
            Walk(files, top, path, Purpose.Probe, entry => { }, error => { throw error; });
        }

        /// Removes all that can be, and then fails with the first error.
        public static void Remove(IFiles files, IEntry top, string path, bool foldersOnly)
        {
            HostError first = null;
            Action<IEntry> delete = entry =>
            {
                if (foldersOnly && !entry.Facts.IsFolder) throw new HostError(NotEmpty, entry.FinalPath, "A file has appeared");
                entry.Delete();
            };
            Walk(files, top, path, Purpose.RemoveFile, delete, error => first = first ?? error);
            if (first != null) throw first;
            top.Delete();
        }

        /// Visits all below `top`, each folder after its contents. The folders above an entry stay open meanwhile.
        static void Walk(IFiles files, IEntry top, string path, Purpose forFiles, Action<IEntry> visit, Action<HostError> onError)
        {
            var levels = new Stack<Level>(new[] { new Level { Path = path, Left = new Stack<FileFacts>(top.Children()) } });
            try
            {
                while (levels.Count > 0)
                {
                    try { Step(files, levels, forFiles, visit); }
                    catch (HostError error) { if (!error.IsMissing) onError(error); }
                }
            }
            finally
            {
                foreach (var level in levels.Where(one => one.Folder != null)) level.Folder.Dispose();
            }
        }

        static void Step(IFiles files, Stack<Level> levels, Purpose forFiles, Action<IEntry> visit)
        {
            if (levels.Peek().Left.Count == 0)
            {
                using (var folder = levels.Pop().Folder)
                    if (folder != null) visit(folder);
                return;
            }
            var listed = levels.Peek().Left.Pop();
            string path = Paths.Join(levels.Peek().Path, listed.Name);
            var entry = OpenHere(files, path, IsEntered(listed) ? Purpose.RemoveFolder : forFiles);
            if (!IsEntered(entry.Facts)) // the handle decides, not the listing, which may be out of date
            {
                using (entry) visit(entry);
                return;
            }
            var level = new Level { Folder = entry, Path = path, Left = new Stack<FileFacts>() };
            levels.Push(level);
            level.Left = new Stack<FileFacts>(entry.Children());
        }

        /// Refuses a path that has reached anything but itself, as it would through a folder that became a link.
        public static IEntry OpenHere(IFiles files, string path, Purpose purpose)
        {
            var entry = files.Open(path, purpose);
            try
            {
                string reached = entry.FinalPath;
                // Some layers report a name without its trailing dots and spaces. That leads out of no folder.
                if (Paths.Same(reached, path) || Paths.Same(Paths.Normal(reached), Paths.Normal(path))) return entry;
                throw new HostError(BadPath, path, "It leads to " + Text.Shortened(reached, 300));
            }
            catch (HostError)
            {
                entry.Dispose();
                throw;
            }
        }

        static bool IsEntered(FileFacts facts)
        {
            return facts.IsFolder && !LeadsAway(facts);
        }

        /// A cloud file's placeholder, as OneDrive makes them, is a reparse point too. But its contents are its own.
        static bool LeadsAway(FileFacts facts)
        {
            const uint Cloud = 0x9000001A, CloudVariants = 0xF000;
            return facts.IsLink && (facts.ReparseTag & ~CloudVariants) != Cloud;
        }

        class Level
        {
            public IEntry Folder; // null for the top, which the caller holds
            public string Path;
            public Stack<FileFacts> Left;
        }
    }
}
