# A visit to a site that the network's policy forbids.
from: Flow
where: site == "casino.example" or site == "warez.example"
by: source
emit: [site]
