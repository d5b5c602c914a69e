#include "generators/crd/plural.hpp"

#include <algorithm>
#include <cctype>
#include <optional>

#include "base/text.hpp"

namespace crdsmith::generators {
namespace {

// The inflections that controller-gen gets from gobuffalo/flect, as SINGULAR>PLURAL, or as one word
// if both forms are equal.

// These inflections match only a whole word.
constexpr std::string_view kWholeWords =
    "ox>oxen louse>lice die>dice axis>axes alias>aliases use>uses toe>toes ID>IDs ";
// These inflections also match a suffix. The first match applies.
constexpr std::string_view kWords =
    "graffiti shoe>shoes formula>formulas agenda>agendas pretorium>pretoriums cookie>cookies "
    "movie>movies move>moves hive>hives chive>chives thief>thieves hoof>hoofs dwarf>dwarfs rice "
    "news money jeans information equipment tomato>tomatoes potato>potatoes buffalo>buffaloes "
    "topaz>topazes ache>aches pause>pauses muse>muses misuse>misuses house>houses fuse>fuses "
    "excuse>excuses cruse>cruses clause>clauses cause>causes abuse>abuses vedalia>vedalias "
    "basis>bases base>bases testis>testes thesis>theses oasis>oases genesis>geneses "
    "ellipsis>ellipses crisis>crises helix>helices radix>radices appendix>appendices "
    "vortex>vortices vertex>vertices latex>latices index>indices codex>codices apex>apices "
    "uva>uvae praecava>praecavae postcava>postcavae larva>larvae vita>vitae minutia>minutiae "
    "differentia>differentiae vertebra>vertebrae alumna>alumnae genus>genera corpus>corpora "
    "syllabus>syllabi radius>radii octopus>octupuses nucleus>nuclei locus>loci focus>foci "
    "coccus>cocci cactus>cacti bacillus>bacilli alumnus>alumni quota>quotas "
    "curriculum>curriculums symposium>symposia auditorium>auditoria aquarium>aquaria "
    "stadium>stadiums medium>media media taxon>taxa phenomenon>phenomena noumenon>noumena "
    "mitochondrion>mitochondria lexicon>lexica ganglion>ganglia criterion>criteria "
    "bureau>bureaus fabliau>fabliaux adieu>adieux person>people woman>women tooth>teeth "
    "mouse>mice human>humans man>men goose>geese foot>feet child>children you tuna trout swine "
    "species shrimp sheep series salmon police moose fish deer chassis blues bison beef "
    "aircraft ";
constexpr std::string_view kSuffixes =
    "tive>tives eaf>eaves oaf>oaves afe>aves arf>arves rfe>rves rf>rves lf>lves fe>ves ay>ays "
    "ey>eys oy>oys quy>quies uy>uys y>ies eau>eaux bula>bulae dula>bulae lula>bulae nula>bulae "
    "vula>bulae hedron>hedra ium>ia seum>seums eum>ea oum>oa stracum>straca dum>da elum>ela "
    "ilum>ila olum>ola ulum>ula llum>lla ylum>yla imum>ima ernum>erna gnum>gna brum>bra "
    "crum>cra terum>tera serum>sera trum>tra antum>anta atum>ata entum>enta etum>eta itum>ita "
    "otum>ota utum>uta ctum>cta ovum>ova trix>trices iasis>iases mesis>meses kinesis>kineses "
    "resis>reses gnosis>gnoses opsis>opses ysis>yses ouse>ouses lause>lauses us>uses ch>ches "
    "io>ios sh>shes ss>sses ez>ezzes iz>izzes tz>tzes zz>zzes ano>anos lo>los to>tos oo>oos "
    "o>oes x>xes S>Ses ";
constexpr std::string_view kOtherPlurals =
    "beefs fishes salmons shrimps swines trouts tunas adieus bureaux ganglions lexicons "
    "mitochondrions stadia aquariums auditoriums symposiums curricula alumnuses cactuses "
    "focuses locuses nucleuses octopi radiuses corpuses apexes codexes indexes latexes vertexes "
    "vortexes appendixes radixes helixes buffalos dwarves hooves formulae ";
// In a sequence of uppercase letters, a new word starts after one of these acronyms.
constexpr std::string_view kAcronyms =
    "ACK ACL ADSL AES ANSI API ARP ATM BGP BSS CCITT CHAP CIDR CIR CLI CMOS CPE CPU CRC CRT "
    "CSMA DCE DEC DES DHCP DMI DNS DRAM DSL DSLAM DTE EHA EIA EIGRP EOF ESS FCC FCS FDDI FTP "
    "GBIC GEPOF HDLC HTML HTTP HTTPS IANA ICMP ID IDF IDS IEEE IETF IMAP IP IPS ISDN ISP JSON "
    "JWT LACP LAN LAPB LAPF LLC MAC MC MDF MIB MPLS MTU NAC NAT NBMA NIC NRZ NRZI NVRAM OK OSI "
    "OSPF OUI PAP PAT PC PCM PDU PIM POP3 POTS PPP PPTP PTT PVST RAM RARP RCP RFC RIP RLL ROM "
    "RSTP RTP SDLC SFD SFP SLARP SLIP SMTP SNA SNAP SNMP SOF SQL SRAM SSH SSID STP SYN TDM TFTP "
    "TIA TOFU UDP URI URL USB UTF8 UTP UUID VC VLAN VLSM VPN W3C WAN WEP WPA WWW ";

struct Inflection {
  std::string singular;
  std::string plural;
};

std::vector<Inflection> parse_inflections(std::initializer_list<std::string_view> tables) {
  std::vector<Inflection> inflections;
  for (const std::string_view table : tables) {
    for (const std::string& entry : split_nonempty_parts(table, ' ')) {
      inflections.emplace_back(entry.substr(0, entry.find('>')), entry.substr(entry.find('>') + 1));
    }
  }
  return inflections;
}

bool is_uppercase_letter(unsigned char c) { return std::isupper(c) != 0; }

std::optional<std::string> find_acronym(std::string_view word) {
  static const std::vector<std::string> kAcronymList = split_nonempty_parts(kAcronyms, ' ');
  const auto found = std::ranges::find(kAcronymList, to_lowercase(word), to_lowercase);
  return found != kAcronymList.end() ? std::optional(*found) : std::nullopt;
}

std::string get_last_word(std::string_view kind) {
  if (auto acronym = find_acronym(kind)) return *std::move(acronym);
  std::size_t start = 0;
  for (std::size_t offset = 1; offset < kind.size(); ++offset) {
    if (kind[offset - 1] == '_' ||
        (is_uppercase_letter(kind[offset]) && (!is_uppercase_letter(kind[offset - 1]) ||
                                               find_acronym(kind.substr(start, offset - start))))) {
      start = offset;
    }
  }
  return find_acronym(kind.substr(start)).value_or(std::string(kind.substr(start)));
}

std::string pluralize_word(std::string_view word) {
  static const std::vector<Inflection> kWordInflections =
      parse_inflections({kWholeWords, kWords, kOtherPlurals});
  static const std::vector<Inflection> kSuffixInflections = parse_inflections({kWords, kSuffixes});
  std::string lower = to_lowercase(word);
  if (std::ranges::contains(kWordInflections, lower, &Inflection::plural)) return lower;
  if (const auto inflection = std::ranges::find(kWordInflections, lower, &Inflection::singular);
      inflection != kWordInflections.end())
    return inflection->plural;
  for (const auto& [singular, plural] : kSuffixInflections) {
    if (word.ends_with(plural)) return lower;
    if (word.ends_with(singular)) return lower.substr(0, word.size() - singular.size()) + plural;
  }
  return lower.ends_with('s') ? lower : lower + "s";
}

}  // namespace

std::string get_plural_name(std::string_view kind) {
  const std::string word = get_last_word(kind);
  if (kind.ends_with(word))
    return to_lowercase(std::string(kind.substr(0, kind.size() - word.size())) +
                        pluralize_word(word));
  // An acronym that is not uppercase in `kind`, as in CloudDns, is repeated.
  return to_lowercase(word.ends_with('S') ? std::string(kind) + pluralize_word(word)
                                          : std::string(kind) + "s");
}

}  // namespace crdsmith::generators
