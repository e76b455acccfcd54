"""The reader for each file, and the reading of one."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from sersplat.data.backends import PluginOptions
from sersplat.data.spectra import Spectra
from sersplat.errors import InputError, SersplatError
from sersplat.files.archives import COMPRESSIONS, decompressed, split_name
from sersplat.files.axes import check_laser
from sersplat.files.signatures import Format, format_of
from sersplat.plugin.reader import Reader
from sersplat.plugin.registry import Installed, registry


class Loader:
    """Reads files as their readers give them, without naming their spectra.

    `reader` reads every file, if it is given. `options` are those of the others, by their names.
    """

    def __init__(
        self,
        laser: float | None = None,
        reader: Reader | None = None,
        options: PluginOptions | None = None,
    ) -> None:
        check_laser(laser)
        self.laser, self.reader, self.options = laser, reader, options or {}
        # Another package's reader comes before a bundled one for the same ending.
        self._installed = sorted(registry().of_kind("reader"), key=lambda plugin: plugin.package == "sersplat")
        self._by_suffix: dict[str, Installed | None] = {}
        self._created: dict[Installed, Reader] = {}

    def takes(self, suffix: str) -> bool:
        """Whether a folder's file with this ending is worth reading."""
        if self.reader is None:
            return self._plugin(suffix) is not None
        own = [plugin for plugin in self._installed if plugin.entry.target.endswith(f":{type(self.reader).__name__}")]
        return not own or self._plugin(suffix) is not None or any(_matches(plugin, suffix) for plugin in own)

    def _plugin(self, suffix: str) -> Installed | None:
        if suffix not in self._by_suffix:
            self._by_suffix[suffix] = next((plugin for plugin in self._installed if _matches(plugin, suffix)), None)
        return self._by_suffix[suffix]

    def reader_for(self, suffix: str) -> Reader:
        """An ending that no reader takes is tried as text."""
        if self.reader is not None:
            return self.reader
        plugin = self._plugin(suffix) or registry().find("sersplat:text")
        if plugin not in self._created:
            self._created[plugin] = plugin.create(self.options.get(plugin.entry.name))
        return self._created[plugin]

    def load(self, path: Path) -> Iterator[Spectra]:
        """One file's spectra. Whatever goes wrong is one of sersplat's errors, without the file's name."""
        try:
            if compression := split_name(path.name)[2]:
                with decompressed(path, compression) as plain:
                    yield from self._by_name_or_content(plain)
            else:
                yield from self._by_name_or_content(path)
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror or error}") from error

    def _by_name_or_content(self, path: Path) -> Iterator[Spectra]:
        chunks = self._read(reader := self.reader_for(path.suffix), path)
        try:
            yield next(chunks)
        except InputError:
            # Another package's format may well be built on one that is known here.
            form = self._true_format(path, reader) if type(reader).__module__.startswith("sersplat.") else None
            if form is None:
                raise
            if form.instead or not self._plugin(form.suffix):
                raise InputError(f"it is {form.name}: {form.mend}") from None
            if self.reader:
                raise InputError(f"it is {form.name}: read it without naming a reader") from None
            chunks = self._read(self.reader_for(form.suffix), path)
        yield from chunks

    def _true_format(self, path: Path, tried: Reader) -> Format | None:
        """What a file is, if it is not what its ending says."""
        form = format_of(path)
        plugin = self._plugin(form.suffix) if form else None
        # Workbooks and the like are zip archives too, so that is no news of a damaged one.
        if form is None or (form.suffix == ".zip" and type(tried).__name__ != "Text"):
            return None
        return None if plugin and plugin.entry.target.endswith(f":{type(tried).__name__}") else form

    def _read(self, reader: Reader, path: Path) -> Iterator[Spectra]:
        count = 0
        try:
            for chunk in reader.read(path, self.laser):
                count += len(chunk)
                if len(chunk):
                    yield chunk
        except (SersplatError, Warning, OSError):
            raise
        except Exception as error:  # a reader can be anyone's, and one file must not stop the rest
            raise InputError(f"the reader {type(reader).__name__} failed on it ({error!r})") from error
        if not count:
            raise InputError("it holds no spectra")

    def load_together(self, paths: Sequence[Path], suffix: str) -> dict[int, Spectra]:
        """Whichever of these files their reader can read in bulk."""
        try:
            reader = self.reader_for(suffix)
        except SersplatError:
            return {}  # `load` will say why
        return reader.read_together(paths, self.laser) if len(paths) > 1 and suffix.lower() not in COMPRESSIONS else {}


def _matches(plugin: Installed, suffix: str) -> bool:
    return any(fnmatchcase(suffix.lower(), pattern.lower()) for pattern in plugin.entry.suffixes)
