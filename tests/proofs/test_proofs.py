from hashlib import sha256

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from causelog.proofs import merkle
from causelog.proofs.merkle import ProofError
from causelog.proofs.notes import Seal, Verifier, sign_note, verifier_of, verify_note

KEY, OTHER = (Ed25519PrivateKey.from_private_bytes(bytes([n]) * 32) for n in (1, 2))
LEAVES = [bytes([n]) for n in range(34)]


def rfc_root(leaves):
    """The recursive definition of RFC 9162, which shares no code with the product."""
    if len(leaves) == 1:
        return sha256(b"\0" + leaves[0]).digest()
    k = max(2**n for n in range(8) if 2**n < len(leaves))
    return sha256(b"\1" + rfc_root(leaves[:k]) + rfc_root(leaves[k:])).digest()


def holds(check, *arguments):
    try:
        check(*arguments)
    except ProofError:
        return False
    return True


def test_the_growing_tree_has_the_root_of_the_rfc():
    tree = merkle.Frontier()
    for leaf in LEAVES:
        tree.append(leaf)
        assert tree.root == rfc_root(LEAVES[: tree.size])


@pytest.mark.parametrize("size", [1, 2, 3, 7, 8, 9, 33])
def test_every_proof_verifies_and_none_does_with_a_hash_changed(size):
    root = rfc_root(LEAVES[:size])
    for index in range(size):
        inclusion = [rfc_root(LEAVES[a:b]) for a, b in merkle.inclusion_path(index, size)]
        consistency = [rfc_root(LEAVES[a:b]) for a, b in merkle.consistency_path(index + 1, size)]
        checks = (
            (inclusion, lambda p, i=index: merkle.verify_inclusion(merkle.leaf_hash(LEAVES[i]), i, size, p, root)),
            (
                consistency,
                lambda p, i=index: merkle.verify_consistency(i + 1, size, p, rfc_root(LEAVES[: i + 1]), root),
            ),
        )
        for proof, check in checks:
            assert len(proof) <= size.bit_length() + 1
            assert holds(check, proof)
            assert not holds(check, [*proof, root])
            assert not any(holds(check, [*proof[:n], bytes(32), *proof[n + 1 :]]) for n in range(len(proof)))


def test_a_seal_verifies_under_its_key_alone():
    seal = Seal.parse(Seal.sign("log", 7, bytes(32), KEY).note)
    assert (seal.origin, seal.size, seal.root) == ("log", 7, bytes(32))
    assert holds(seal.verify, [Verifier.parse(str(verifier_of("log", KEY)))])
    assert not holds(seal.verify, [verifier_of("log", OTHER)])
    assert not holds(Seal.parse(seal.note.replace("\n7\n", "\n8\n")).verify, [verifier_of("log", KEY)])


def test_signatures_of_unknown_keys_are_skipped():
    cosigned = sign_note("text\n", "log", KEY) + sign_note("text\n", "witness", OTHER).split("\n\n")[1]
    assert verify_note(cosigned, [verifier_of("log", KEY)]) == "text\n"


def test_the_root_is_the_one_that_transparency_dev_merkle_publishes_for_its_leaves():
    tree = merkle.Frontier()
    assert tree.root == sha256().digest()
    for leaf in ("", "00", "10", "2021", "3031", "40414243", "5051525354555657", "606162636465666768696a6b6c6d6e6f"):
        tree.append(bytes.fromhex(leaf))
    assert tree.root.hex() == "5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328"


def test_the_example_of_the_c2sp_signed_note_specification_verifies():
    key = [Verifier.parse("example.com/foo+530d903a+AekyeRrm56hApGFkyQR4ZCbV54Id2LKaANYcrnKv3U2k")]
    signature = "Uw2QOkn8srV1yJGh2VYRlL1Tnagv1YEq6TfXppzi2ONncAlTgK7Ztg1ERYNZXsYjOBH3mFXmRKuwHjG1Yu72IneyaQM="
    note = f"This is an example message.\n\n— example.com/foo {signature}\n"
    assert verify_note(note, key) == "This is an example message.\n"
    assert not holds(verify_note, "x" + note, key)


@pytest.mark.parametrize("size", ["07", "-7", "7 ", "７", "9" * 30, ""])
def test_a_size_has_one_spelling(size):
    assert not holds(Seal.parse, Seal.sign("log", 7, bytes(32), KEY).note.replace("\n7\n", f"\n{size}\n"))


def test_a_bad_signature_of_a_known_key_fails_the_whole_note():
    forged = sign_note("other\n", "log", KEY).split("\n\n")[1]
    assert not holds(verify_note, sign_note("text\n", "log", KEY) + forged, [verifier_of("log", KEY)])
