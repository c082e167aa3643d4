package recipe

import "testing"

// obtain runs runtime/store.sh on the packages "library" and "program", with the IDs in $library and $program.
// It prints the names of those that it builds.
const obtain = `
	store=$PWD/store
	mkdir -p "$store/work" "$work/apt"
	echo "$mirror" >"$work/mirror"
	source "$recipes/runtime/store.sh"
	{
		obtain_package library "${library:-1}"
		obtain_package program "${program:-1}" library
	} >names
	echo "built:" $(<names) .
`

// newStore returns a workshop with two packages. The library's header and code are copies of the test's files.
func newStore(t *testing.T) *workshop {
	t.Helper()
	w := newWorkshop(t)
	w.write("header", "one")
	w.write("code", "one")
	w.writePackage("library", `mkdir "$out/include"; cp header "$out/include/"; cp code "$out/lib/"`)
	w.writePackage("program", `cp "$needs/library/include/header" "$out/lib/"`)
	return w
}

func (w *workshop) writePackage(name, script string) {
	w.t.Helper()
	w.write("recipes/packages/"+name+"/build.sh", `source "$(dirname "$0")/../../common/package.sh"`+"\n"+script)
}

func TestOnlyWhatAChangeReachesIsBuiltAgain(t *testing.T) {
	w := newStore(t)
	w.mustPrint(obtain, "built: library program .")
	w.mustPrint(obtain, "built: .")
	w.mustPrint("program=2"+obtain, "built: program .")

	w.write("code", "two")
	w.mustPrint("library=2"+obtain, "built: library .")
	w.write("header", "two")
	w.mustPrint("library=3"+obtain, "built: library program .")
	w.mustPrint("library=3"+obtain+`cat "${built[program]}/lib/header"`, "built: .\ntwo")
}

func TestAnInterruptedBuildGoesOnWhereItWas(t *testing.T) {
	w := newStore(t)
	w.writePackage("program", `
		configure() { echo -n "configured " >>steps; }
		once configure
		touch "$out/lib/$(<attempt)"
		if [[ $(<attempt) == first ]]; then
			kill -KILL $PPID $$
		fi`)
	w.write("attempt", "first")
	w.mustFail(obtain, "")
	w.write("attempt", "second")
	w.mustPrint(obtain+`cat steps; ls "${built[program]}/lib"`, "built: program .\nconfigured second\n")
}

func TestABuildStartsAgainIfItCannotCarryOn(t *testing.T) {
	w := newStore(t)
	w.writePackage("program", `mkdir "$work/once-only"; test -e mended || { echo "the cause"; exit 1; }`)
	w.mustFail(obtain, "the cause")
	w.write("mended", "")
	w.mustPrint(obtain+`ls "$store/work"`, "built: program .\nlibrary.lock\nprogram.lock\n")
}

func TestPackagesThatNoBuildWantsAreRemoved(t *testing.T) {
	w := newStore(t)
	w.mustPrint(obtain+`touch -d '40 days ago' "$store"/packages/*/interface`, "built: library program .")
	const list = `remove_unused_packages; echo $(ls "$store/packages" | cut -d - -f 1,2) .`
	w.mustPrint("program=2"+obtain+list, "\nlibrary-1 program-2 .")
}
