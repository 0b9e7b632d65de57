const { Piscina } = require('./piscina.cjs');

module.exports = Piscina;
