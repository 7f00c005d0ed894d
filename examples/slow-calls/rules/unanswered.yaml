# A call that has had no response for two seconds.
sequence:
  - {as: request, type: e1}
  - {as: response, type: e4, absent: true}
by: id
within: 2s
emit: {operation: request.operation, customer: request.customer}
