package pipeline

import (
	"slices"
	"strings"
)

// otherErrorType stands in the log for every type that is not among [knownErrorTypes].
const otherErrorType = "Other"

// loggedErrorType returns a name from a fixed list. Code can name a class after the data that it has read, so no
// check of a name's length or letters would keep that data out of the log.
func loggedErrorType(name string) string {
	if name == "" || slices.Contains(knownErrorTypes, name) {
		return name
	}
	return otherErrorType
}

var knownErrorTypes = strings.Fields(ownErrorTypes + builtinErrorTypes + standardErrorTypes + libraryErrorTypes)

const ownErrorTypes = `
	Denied HostError ProcessLimit Timeout ToolError Unavailable UsageError
`

const builtinErrorTypes = `
	ArithmeticError AssertionError AttributeError BaseException BaseExceptionGroup BlockingIOError BrokenPipeError
	BufferError BytesWarning ChildProcessError ConnectionAbortedError ConnectionError ConnectionRefusedError
	ConnectionResetError DeprecationWarning EOFError EncodingWarning Exception ExceptionGroup FileExistsError
	FileNotFoundError FloatingPointError FutureWarning GeneratorExit ImportError ImportWarning IndentationError
	IndexError InterruptedError IsADirectoryError KeyError KeyboardInterrupt LookupError MemoryError
	ModuleNotFoundError NameError NotADirectoryError NotImplementedError OSError OverflowError
	PendingDeprecationWarning PermissionError ProcessLookupError PythonFinalizationError RecursionError ReferenceError
	ResourceWarning RuntimeError RuntimeWarning StopAsyncIteration StopIteration SyntaxError SyntaxWarning SystemError
	SystemExit TabError TimeoutError TypeError UnboundLocalError UnicodeDecodeError UnicodeEncodeError UnicodeError
	UnicodeTranslateError UnicodeWarning UserWarning ValueError Warning ZeroDivisionError
`

// standardErrorTypes are those of the standard library's other modules that analyses often meet.
const standardErrorTypes = `
	BadGzipFile BadZipFile CalledProcessError CancelledError DatabaseError DataError DivisionByZero Error
	FrozenInstanceError HTTPError IntegrityError InvalidOperation JSONDecodeError OperationalError ParseError
	PatternError PicklingError ProgrammingError StatisticsError TimeoutExpired URLError UnpicklingError
	UnsupportedOperation ZoneInfoNotFoundError error gaierror
`

// libraryErrorTypes are the same for the libraries in the runtimes and the image.
const libraryErrorTypes = `
	AxisError DTypePromotionError DateParseError EmptyDataError IndexingError IntCastingNaNError InvalidFileException
	InvalidIndexError InvalidParameterError LinAlgError MergeError MissingDataError NotFittedError OptionError
	OutOfBoundsDatetime OutOfBoundsTimedelta ParserError PatsyError SpecificationError SympifyError UFuncTypeError
	UndefinedVariableError UnidentifiedImageError
`
