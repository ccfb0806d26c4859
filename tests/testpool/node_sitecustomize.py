"""For the emulated node's Python: it would take minutes to compile the files that Ansible sends with every task."""

import hashlib
import marshal
import os
import zipimport

FOLDER = "/var/cache/compiled"
compile_source = zipimport._compile_source


def compile_once(pathname, source):
    path = f"{FOLDER}/{hashlib.sha256(pathname.partition('.zip')[2].encode() + source).hexdigest()}"
    if not os.path.exists(path):
        os.makedirs(FOLDER, exist_ok=True)
        with open(f"{path}.{os.getpid()}", "wb") as file:
            marshal.dump(compile_source(pathname, source), file)
        os.rename(file.name, path)
    with open(path, "rb") as file:
        return marshal.loads(file.read())


if os.geteuid() == 0:
    zipimport._compile_source = compile_once
