"""A remote file system that is a local folder, and that notes who downloads what."""

import os

from fsspec.implementations.dirfs import DirFileSystem


class Noting(DirFileSystem):
    """`noting://FOLDER//PATH`"""

    def __init__(self, folder):
        super().__init__(folder, target_protocol="file")

    @classmethod
    def _get_kwargs_from_urls(cls, url):
        return {"folder": url.split("//")[1]}

    @classmethod
    def _strip_protocol(cls, url):
        return url.split("//")[-1]

    def get_file(self, path, local):
        with open(f"{self.path}/log", "a") as log:
            print(os.getpid(), path.rpartition("/")[2], file=log)
        super().get_file(path, local)
