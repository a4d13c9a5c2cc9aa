# Model-written, and not reviewed by an agronomist or a native speaker.
page:
  tab_crops: Mazao
  tab_check: Kagua jani
  tab_settings: Mipangilio
  live: Hewani
  not_live: Haijaunganishwa
  back: Rudi
  close: Funga
  save: Hifadhi
  saved: Imehifadhiwa.
  remove: Ondoa
  show_more: Onyesha zaidi
  try_again: Jaribu tena
  search: Tafuta kifaa
  just_now: sasa hivi
  time_unknown: muda haujulikani
  clock_wrong: saa haijawekwa

  standing_diseased: Kuna ugonjwa
  standing_possible: Huenda kuna ugonjwa
  standing_healthy: Mimea ina afya
  standing_unknown: Haijulikani
  standing_camera: Kamera haifanyi kazi
  standing_stopped: Kifaa hakikagui
  standing_only_alarms: Kifaa hakiwezi kujua
  standing_blind: Kifaa hakioni mimea
  standing_offline: Kifaa hakipatikani
  standing_silent: Kifaa hakijibu
  standing_no_connection: Hakuna mawasiliano
  tally_diseased: Ugonjwa
  tally_doubt: Kagua
  tally_absent: Kimya
  tally_healthy: Afya
  hint_absent: Hali ya mimea kwa sasa haijulikani. Kagua umeme na mtandao wa kifaa.
  hint_no_connection: Hali ya mimea kwa sasa haijulikani.
  hint_camera: Kamera haitoi picha. Kagua waya wake.
  hint_stopped: Programu ya utambuzi haifanyi kazi, au hifadhi imejaa. Mjulishe aliyekifunga kifaa.
  hint_only_alarms: Programu ya utambuzi haijui majani yenye afya, kwa hiyo haiwezi kufuatilia mimea. Mjulishe aliyekifunga kifaa.
  hint_blind: Hakuna picha inayofaa kwa siku nzima. Kagua lenzi, mwanga na kamera inakoelekea.
  hint_paused: Picha hazipigwi usiku.
  last_heard: "Mawasiliano ya mwisho:"
  no_devices: Bado hakuna kifaa kilichoripoti. Kila kimoja kitaonekana hapa kikiripoti.
  no_broker: Kituo hakiwezi kuvifikia vifaa. Kinajaribu tena…
  fault_unwritable: Kituo hakiwezi kuhifadhi; huenda diski imejaa. Hali ya vifaa bado ni ya sasa.
  fault_damaged: Faili moja ya kituo iliharibika na imewekwa kando. Baadhi ya kumbukumbu zinaweza kukosekana.
  fault_newer: Faili za kituo ni za leafedge mpya zaidi. Hakuna kinachohifadhiwa hadi kisasishwe.

  latest_picture: Picha ya karibuni
  last_picture: Picha ya mwisho
  waiting_for_picture: Inasubiri picha ya kwanza
  picture: Picha
  no_picture: Hakuna picha
  simulated: "Mwigo: majani ya kuchora"
  heat_map: Alama
  leaf_healthy: Jani linaonekana lina afya
  leaf_was_healthy: Ugonjwa haukuonekana
  leaf_unsure: Hakuna uhakika
  leaf_no_leaf: Jani halionekani
  leaf_poor_image: Picha haifai
  remedy_unsure: Huenda ni ugonjwa ambao programu ya utambuzi haiujui.
  remedy_unfamiliar: Programu haikufundishwa kwa picha kama hii. Hakikisha ni zao sahihi, na uonyeshe jani moja kwa karibu.
  remedy_only_alarms: Programu hutaja ugonjwa hata kwa jani lenye afya. Kinachofanana zaidi ni {diseases}.
  remedy_no_leaf: Sogea karibu ili jani lijaze picha.
  remedy_poor_image: Futa lenzi na ujaribu tena mchana.
  remedy_dark: Tumia mwanga wa mchana, na uhakikishe lenzi haijafunikwa.
  remedy_overexposed: Liweke jani kivulini, na usielekeze kamera kwenye jua.
  remedy_blurred: Futa lenzi, irekebishe, na usitikise kamera.
  remedy_too_small: Tumia picha kubwa zaidi.
  remedy_strange_light: Tumia mwanga wa mchana au mweupe, si taa za kukuzia mimea wala hali ya usiku.
  sure: Uhakika {percent}%
  spread: takriban {percent}% ya majani yanayoonekana
  what_to_do: Nini cha kufanya

  advice_on: "Ushauri: {name}"
  advice_confirm: Jinsi ya kuthibitisha
  advice_now: Cha kufanya sasa
  advice_adviser: Wakati wa kumwita afisa ugani
  advice_none: Bado hakuna ushauri kuhusu hili. Mwonyeshe afisa ugani mmea.
  advice_in_english: Ushauri huu upo kwa Kiingereza tu.
  advice_caution: Ushauri wa msingi umeandikwa na akili unde (AI), na haujakaguliwa na mtaalamu wa kilimo.

  alerts: Tahadhari
  alert_confirmed: "Imethibitishwa: {diseases}"
  alert_spreading: "Inaenea: {diseases}"
  alert_cleared: "Haionekani tena: {diseases}"
  alert_blind: Hakuna picha inayofaa kwa siku nzima
  seen: Nimeona
  treated: Nimetibu
  reach_page_only: Hakuna tahadhari inayofika kwenye simu hii ukurasa huu ukifungwa au skrini ikizimwa.
  reach_ntfy: Ukurasa huu ukifungwa, tahadhari hufika kwenye simu hii tu ikiwa programu yake ya ntfy inafuata mada ya shamba.
  reach_failing: Hakuna tahadhari inayofika ukurasa huu ukifungwa, kwa sababu ntfy ina hitilafu ({error}).
  ntfy_server: Seva ya ntfy
  ntfy_topic: Mada
  test_alert: Tuma tahadhari ya majaribio
  test_message: Hii ni tahadhari ya majaribio.
  test_page_only: Jaribio limelia kwenye ukurasa huu tu. Ili kupata tahadhari ukurasa ukifungwa, mmiliki anaweza kuweka ntfy.
  test_sent: Imetumwa. Ikiwa programu ya ntfy haikuonyesha kitu, tahadhari hazifiki kwenye simu hii.
  push_silent: Hakuna mawasiliano na {devices}. Kagua umeme na mtandao.
  push_back: "Mawasiliano yamerudi: {devices}."

  is_this_right: Je, ni sahihi?
  right: Ni sahihi
  wrong: Si sahihi
  what_is_it: Ni nini?
  you_said: "Ulisema: {answer}"
  change: Badilisha
  undo: Futa
  answer_healthy: Lina afya
  answer_several: Magonjwa kadhaa…
  answer_other: Kitu kingine

  check_now: Kagua sasa
  captured: Picha mpya imepigwa.
  aim: Elekeza kamera
  aim_hint: Jaza picha kwa majani, bila anga. Picha hizi hazihifadhiwi wala hazileti tahadhari.
  aim_leaf: Majani yanaonekana
  aim_sharp: Picha ni wazi
  aim_soft: "Picha ina ukungu: rekebisha lenzi"
  aim_near: Majani ni makubwa vya kutosha
  aim_far: "Majani ni madogo: sogeza karibu"
  aim_paused: Picha za moja kwa moja zimesitishwa.
  spots: Puuza sehemu
  spots_hint: Gusa kinachoichanganya kamera, kama kibanio au lebo. Gusa duara ili kuliondoa.
  spots_size: Ukubwa wa duara
  spots_most: Maduara hayawezi kuzidi {count}.
  spots_caution: Ugonjwa halisi ndani ya duara hautaonekana. Ondoa maduara kamera ikisogezwa.
  collected: Taja picha
  collected_left: "Zimebaki: {count}"
  collected_done: Hakuna picha nyingine zilizokusanywa.
  previous: Iliyotangulia
  skip: Ruka
  start_again: Anza mwanzo

  trend_hours: Saa 24 zilizopita
  trend_days: Siku 14 zilizopita
  trend_diseased: Ugonjwa
  trend_healthy: Bila ugonjwa
  trend_declined: Haijulikani
  history: Historia
  whole_history: Picha zote
  all_pictures: Zote
  diseased_only: Zenye ugonjwa
  no_history: Bado hakuna picha za aina hii.
  about: Kifaa hiki
  about_name: Jina
  about_camera: Kamera
  about_interval: Picha kila baada ya
  about_unreadable: Picha zisizosomeka
  about_temperature: Joto
  about_disk: Nafasi iliyobaki
  about_model: Modeli
  about_version: Toleo
  forget: Ondoa kifaa hiki
  forget_sure: Uondoe {name} kwenye ukurasa huu? Kitarudi kikiripoti tena.

  crop: Zao
  check_hint: Jaza picha kwa jani moja, mchana lakini si kwenye jua kali.
  check_several: Hadi majani sita ya mmea mmoja hutoa jibu la uhakika zaidi.
  check_private: Picha huhifadhiwa tu ukisema kama jibu ni sahihi, na mahali ilipopigwa hapahifadhiwi kamwe.
  take_photo: Piga picha
  choose_photos: Chagua picha
  add_leaf: Ongeza jani jingine
  new_plant: Mmea mwingine
  checking: Inakagua…
  this_leaf: Jani hili
  leaves_together: Majani {count} kwa pamoja
  no_checker: Hakuna kifaa kinachopatikana, kwa hiyo jani haliwezi kukaguliwa sasa.

  language: Lugha
  theme: Skrini
  theme_auto: Yenyewe
  theme_light: Angavu
  theme_dark: Giza
  downloads: Kumbukumbu
  download_history: Pakua historia (CSV)
  download_photos: Pakua picha zilizotajwa ({count})
  phones: Simu zilizounganishwa
  this_phone: Simu hii
  phone_seen: Ilitumika {day}
  revoke_sure: Umzuie {name} asitumie ukurasa huu?
  invite: Unganisha simu nyingine
  invite_name: Simu ni ya nani? (si lazima)
  invite_how: Changanua hii kwa simu nyingine, au fungua {page} na uandike msimbo. Unatumika mara moja, ndani ya dakika {minutes}.
  pair_title: Unganisha simu hii
  pair_how: "Changanua msimbo wa QR kutoka Mipangilio ya simu iliyounganishwa, au kutoka amri hii kwenye kituo:"
  pair_type: Au andika msimbo
  pair: Unganisha
  pairing: Inaunganisha…

  error_no_hub: Simu hii haiwezi kukifikia kituo. Hakikisha iko kwenye Wi-Fi ya shamba.
  error_not_paired: Simu hii haijaunganishwa.
  error_wrong_code: Msimbo huo si sahihi, umetumika au muda wake umeisha. Omba mpya.
  error_too_many_phones: Simu nyingi mno zimeunganishwa. Ondoa moja kwanza.
  error_no_lan: Kituo hakijafunguliwa kwa simu. Mmiliki anaweza kukifungua kwa hub.host kwenye mipangilio yake.
  error_too_many_pages: Kurasa nyingi mno zimefunguliwa. Funga moja.
  error_too_often: Umejaribu mara nyingi mno. Subiri dakika moja ujaribu tena.
  error_other_site: Ombi hilo halikutoka kwenye ukurasa huu.
  error_bad_request: Kituo hakikuelewa ombi. Pakia ukurasa upya.
  error_offline: Kifaa hakipatikani.
  error_no_answer: Kifaa hakikujibu. Jaribu tena.
  error_device: Kifaa hakikuweza kufanya hivyo.
  error_gone: Kituo hakina hicho tena.
  error_no_photo: Kituo hakina picha hii, na hakiwezi kuipata kutoka kwa kifaa.
  error_no_model: Programu ya utambuzi ya kifaa haifanyi kazi.
  error_other_model: Modeli ya kifaa imebadilika, na haijui jibu hilo.
  error_labels_full: Picha zilizotajwa zimejaza nafasi yake. Mmiliki anaweza kuongeza hub.disk_mb.
  error_storage: Kituo hakikuweza kutumia diski yake; huenda imejaa.
  error_too_large: Picha hiyo ni kubwa mno. Piga ndogo zaidi.
  error_not_a_photo: Faili hiyo si picha, au imeharibika.
  error_too_many_photos: Majani sita tu yanaweza kukaguliwa kwa pamoja.
