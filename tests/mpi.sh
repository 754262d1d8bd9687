# shellcheck shell=bash
# Running jobs under each MPI that configure found. The Makefile sets the variables.
: "${BUILD_DIR:?run this through make}" "${MPICH_MPICC=}" "${OPENMPI_MPICC=}" "${STANDARD_MPICC=}"

# Few machines have the standard ABI, so its absence is not worth a skipped test.
# shellcheck disable=SC2034,SC2206
abis=(mpich openmpi ${STANDARD_MPICC:+standard})

PATH=$BUILD_DIR:$PATH
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_btl=^tcp,ofi,uct,openib OMPI_MCA_pml=ob1 UCX_TLS=self,sm

# An MPI's compilers may default to ones that this machine lacks.
export {MPICH,OMPI,I_MPI}_CC="${CC:-cc}" {MPICH,OMPI,I_MPI}_CXX="${CXX:-c++}"
export {MPICH,OMPI,I_MPI}_FC="${FC:-gfortran}"

# use_mpi mpich|openmpi|standard: sets mpi, mpicc, launcher, and programs to where its builds are.
# Fails if that MPI is missing, or cannot run two ranks by itself.
use_mpi() {
    local variable=${1^^}_MPICC name
    mpi=$1
    mpicc=${!variable}
    name=${mpicc##*/}
    name=${name%_abi}
    launcher=${mpicc%/*}/${name/mpi*c[cx]/mpiexec}
    export LD_RUN_PATH=${mpicc%/*}/../lib
    programs=$BUILD_DIR/tests/$mpi
    [[ $mpicc && $(launch -n 2 "$programs/ring" 2>&1) == *"ring of 2 is done"* ]]
}

launch() {
    timeout -k 5 "${time_limit:-60}" "$launcher" "$@" </dev/null
}
